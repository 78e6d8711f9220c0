#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/node/offline.hpp"
#include "core/observe/paste/log_excerpt.hpp"
#include "core/observe/paste/paste.hpp"
#include "core/report/json.hpp"
#include "core/stacks/correct.hpp"
#include "spank/helper/finding_manual.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_pasted_nodes = 1024;

std::vector<PastedMachine> read_paste(const std::string& file, Clues& clues) {
  const bool piped = file == "-";
  const auto located = [&](const std::string& error) { return (piped ? "standard input" : file) + ": " + error; };
  const Fd opened{piped ? -1 : open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!piped && !opened) throw std::runtime_error(system_failure(file).value());
  const std::string text = or_throw(read_log_excerpt(piped ? STDIN_FILENO : opened.get()).map_error(located));
  add_clues(text, clues);
  auto machines = parse_pasted_machines(text);
  if (machines || !machines.error().starts_with(no_ports_error))
    return or_throw(std::move(machines).map_error(located));
  Clues own;
  add_clues(text, own);
  if (!own.empty()) return {};
  throw std::runtime_error(
      located(fmt::format("no known error text, and {}. If this is a job's log, it shows no fabric fault; "
                          "'salloc -N3 fabric-check test' checks the nodes themselves. For ports, give {}",
                          no_ports_error, expected_listings)));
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

// Its author has told MVAPICH to use the Ethernet port.
bool wants_roce(const Environment& variables, const std::vector<Inventory>& machines) {
  const auto is_on = [&](const char* name) { return variable_in(variables, name) == "1"; };
  const auto has_roce = [](const Inventory& one) {
    return std::ranges::count(one.ports, Fabric::roce, &Port::fabric) > 0;
  };
  return std::ranges::any_of(std::array{"MV2_USE_RDMAOE", "MV2_USE_RoCE", "MV2_USE_ROCE", "MVP_USE_ROCE"}, is_on) &&
         std::ranges::any_of(machines, has_roce);
}

Exit describe_finding(const std::string& code, bool as_json) {
  const ManualEntry entry = manual_entry(code);
  nlohmann::ordered_json document{{"code", code}};
  Lines lines{code};
  for (const auto& [heading, text] : {std::pair{"severity", entry.severity},
                                      {"meaning", entry.meaning},
                                      {"remedy", entry.remedy},
                                      {"drains", entry.drains}}) {
    document[heading] = text;
    lines.push_back(fmt::format("  {}: {}", heading, text));
  }
  print_lines(as_json ? Lines{document.dump(2)} : lines);
  return Exit::usable;
}

}  // namespace

Exit run_explain(const Arguments& arguments) {
  const std::string& first = arguments.operands.front();
  if (arguments.operands.size() == 1 && find_check(first) != nullptr && access(first.c_str(), F_OK) != 0)
    return describe_finding(first, arguments.json);
  Job job{.options = arguments.options};
  Clues clues;
  std::vector<Inventory> inventories;
  for (const std::string& file : arguments.operands) {
    for (PastedMachine& pasted : read_paste(file, clues)) {
      const std::string name = pasted.name.empty() ? name_from_file(file) : pasted.name;
      for (const std::string& remark : pasted.remarks) clues.remarks.push_back(printable(name) + ": " + remark);
      if (pasted.inventory.ports.empty()) continue;
      if (inventories.size() == max_pasted_nodes)
        throw std::runtime_error("more than " + std::to_string(max_pasted_nodes) + " nodes");
      job.hosts.push_back(unused_name(job.hosts, name));
      inventories.push_back(std::move(pasted.inventory));
    }
  }
  std::erase_if(clues.variables, [](const auto& variable) { return !is_transport_variable(variable.first); });
  if (!job.options.fabric && wants_roce(clues.variables, inventories)) job.options.fabric = Fabric::roce;
  std::list<LocalMachine> machines;
  for (const Inventory& inventory : inventories) {
    machines.emplace_back(NodeContext{.read_inventory = [&inventory](Partitions /*wanted*/) { return inventory; },
                                      .opens_devices = false,
                                      .options = job.options,
                                      .environment = clues.variables});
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
