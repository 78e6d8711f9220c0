#include "spank/slurm/switches.hpp"

#include <unistd.h>

#include <map>

#include "core/base/host_list.hpp"
#include "core/base/text.hpp"
#include "spank/slurm/programs.hpp"
#include "spank/slurm/recent.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds topology_patience{15};

struct KeptTree {
  static constexpr int version = 1;
  std::int64_t time = 0;
  SwitchTree switches;
  FABRIC_CHECK_FIELDS(KeptTree, time, switches);
};

// In doubt it may.
bool may_have_topology() {
  const Result<SlurmConf> conf = read_slurm_conf();
  if (!conf) return true;
  const std::string plugin = conf->value("topologyplugin");
  const std::string yaml = conf->path.substr(0, conf->path.rfind('/') + 1) + "topology.yaml";
  return plugin.ends_with("tree") || plugin.ends_with("block") || access(yaml.c_str(), F_OK) == 0;
}

// "SwitchName=spine Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=leaf[1-2]", or "BlockName=b1 BlockIndex=0 Nodes=n[1-2]".
SwitchTree parse_topology(std::string_view text) {
  std::multimap<int, Switch> by_level;
  for (const std::string_view line : split(text, '\n')) {
    Switch one;
    int level = 0;
    for (const std::string_view word : split(line, ' ')) {
      const std::string_view key = word.substr(0, word.find('='));
      const std::string_view value = word.substr(std::min(key.size() + 1, word.size()));
      if (key == "SwitchName" || key == "BlockName") one.name = value;
      if (key == "Level") level = parse_integer<int>(value).value_or(0);
      if (key == "Nodes") one.nodes = value;
      if (key == "Switches") one.children = expand_hosts(value).value_or(Hosts{});
    }
    if (!one.name.empty() && !one.nodes.empty()) by_level.emplace(level, std::move(one));
  }
  SwitchTree tree;
  for (auto& [level, one] : by_level) tree.push_back(std::move(one));
  return tree;
}

}  // namespace

Result<SwitchTree> load_switch_tree(const std::string& cache) {
  if (!may_have_topology()) return SwitchTree{};
  if (const auto kept = read_recent<KeptTree>(cache)) return kept->switches;
  const ProgramOutput shown = run_slurm_program({"scontrol", "show", "topology"}, Clock::now() + topology_patience);
  if (!shown.ended)
    return tl::unexpected("'scontrol show topology' " + shown.ended.error() + ": " + printable(shown.text, 200));
  const KeptTree fresh{std::time(nullptr), parse_topology(shown.text)};
  // scontrol exits 0 even if it could not ask.
  if (!fresh.switches.empty()) keep_recent(cache, fresh);
  return fresh.switches;
}

}  // namespace fabric_check
