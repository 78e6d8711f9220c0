#include <unistd.h>

#include "core/base/text.hpp"
#include "core/node/offline.hpp"
#include "core/observe/paste/paste.hpp"
#include "core/report/json.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_pasted_nodes = 1024;

std::vector<PastedMachine> read_paste(const std::string& file, Clues& clues) {
  const bool piped = file == "-";
  const auto located = [&](const std::string& error) { return (piped ? "standard input" : file) + ": " + error; };
  const std::string text =
      or_throw(piped ? read_all(STDIN_FILENO, max_paste_bytes).map_error(located) : read_file(file, max_paste_bytes));
  add_clues(text, clues);
  auto machines = parse_pasted_machines(text);
  if (machines || !machines.error().starts_with(no_ports_error))
    return or_throw(std::move(machines).map_error(located));
  Clues own;
  add_clues(text, own);
  if (!own.empty()) return {};
  throw std::runtime_error(located(machines.error()) +
                           ". It has no error text that is known here either; 'srun -N2 --fabric-check=verbose true' "
                           "checks the nodes themselves");
}

// "logs/gpu07.txt" gives "gpu07".
std::string name_from_file(const std::string& file) {
  const std::string name = file == "-" ? "stdin" : file.substr(file.rfind('/') + 1);
  return name.substr(0, name.rfind('.') == 0 ? std::string::npos : name.rfind('.'));
}

std::string unused_name(const Hosts& hosts, const std::string& wanted) {
  std::string name = wanted;
  for (int copy = 2; contains(hosts, name); ++copy) name = wanted + "-" + std::to_string(copy);
  return name;
}

}  // namespace

Exit run_explain(const Arguments& arguments) {
  Job job{.options = arguments.options};
  std::list<LocalMachine> machines;
  Clues clues;
  for (const std::string& file : arguments.operands) {
    for (PastedMachine& pasted : read_paste(file, clues)) {
      if (machines.size() == max_pasted_nodes)
        throw std::runtime_error("more than " + std::to_string(max_pasted_nodes) + " nodes");
      job.hosts.push_back(unused_name(job.hosts, pasted.name.empty() ? name_from_file(file) : pasted.name));
      machines.emplace_back(NodeContext{
          .read_inventory = [inventory = std::move(pasted.inventory)](Partitions /*wanted*/) { return inventory; },
          .opens_devices = false,
          .options = job.options});
    }
  }
  const Verdict verdict =
      machines.empty() ? Verdict{.coverage = "nothing: the text shows no ports"} : check_offline(job, machines);
  const Explanation explanation = explain_paste(clues, verdict);
  Lines lines = machines.empty() ? Lines{} : verdict_lines(verdict, job.hosts, ExportWhen::never);
  append(lines, explanation_lines(explanation));
  print_lines(arguments.json ? Lines{explanation_json(verdict, job.hosts, explanation)} : lines);
  return exit_for(verdict);
}

}  // namespace fabric_check
