#include "spank/slurm/switches.hpp"

#include <unistd.h>

#include <map>

#include "core/base/host_list.hpp"
#include "core/base/text.hpp"
#include "core/policy/topology_text.hpp"
#include "spank/slurm/programs.hpp"
#include "spank/slurm/recent.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds topology_patience{15};
constexpr std::size_t most_topologies = 16;

struct KeptTree {
  static constexpr int version = 1;
  std::int64_t time = 0;
  SwitchTree switches;
  FABRIC_CHECK_FIELDS(KeptTree, time, switches);
};

Result<std::string> show(const std::vector<std::string>& what, Time deadline) {
  std::vector<std::string> command{"scontrol", "show"};
  command.insert(command.end(), what.begin(), what.end());
  const ProgramOutput shown = run_slurm_program(command, deadline);
  // scontrol exits 0 even if it could not ask.
  if (shown.ended && (shown.errors + shown.text).find("slurm_load_topo error") == std::string::npos) return shown.text;
  return tl::unexpected("'" + join(command, " ") + "' " + (shown.ended ? "failed" : shown.ended.error()) + ": " +
                        printable(shown.errors + shown.text, 200));
}

// By itself scontrol shows only the default one of those in topology.yaml.
Result<SwitchTree> ask_for_switches(bool has_several) {
  const Time deadline = Clock::now() + topology_patience;
  std::vector<std::string> names = topology_names(has_several ? show({"topoconf"}, deadline).value_or("") : "");
  if (names.empty()) return show({"topology"}, deadline).map(parse_topology);
  names.resize(std::min(names.size(), most_topologies));
  std::vector<SwitchTree> topologies;
  for (const std::string& name : names) {
    const Result<std::string> shown = show({"topology", name}, deadline);
    if (!shown) return tl::unexpected(shown.error());
    topologies.push_back(parse_topology(*shown));
  }
  return combined(std::move(topologies));
}

}  // namespace

Result<SwitchTree> load_switch_tree(const std::string& cache) {
  const Result<SlurmConf> conf = read_slurm_conf();
  const std::string plugin = conf ? conf->value("topologyplugin") : "";
  const bool has_yaml =
      conf && access((conf->path.substr(0, conf->path.rfind('/') + 1) + "topology.yaml").c_str(), F_OK) == 0;
  if (conf && !has_yaml && !plugin.ends_with("tree") && !plugin.ends_with("block")) return SwitchTree{};
  if (const auto kept = read_recent<KeptTree>(cache)) return kept->switches;
  Result<SwitchTree> fresh = ask_for_switches(has_yaml);
  if (fresh) keep_recent(cache, KeptTree{std::time(nullptr), *fresh});
  return fresh;
}

}  // namespace fabric_check
