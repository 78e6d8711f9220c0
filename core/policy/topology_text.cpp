#include "core/policy/topology_text.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/host_list.hpp"
#include "core/base/text.hpp"

namespace fabric_check {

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
      if (key == "BlockName") one.is_block = true;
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

// "- topology: NAME", or the same key on a later line of the entry.
std::vector<std::string> topology_names(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view line : split(text, '\n')) {
    const auto value = after_prefix(line.substr(std::min(line.find_first_not_of(" -"), line.size())), "topology:");
    std::string name{trim(value.value_or(""))};
    std::erase_if(name, [](char letter) { return letter == '"' || letter == '\''; });
    if (!name.empty() && !name.starts_with('-')) names.push_back(name);
  }
  return names;
}

SwitchTree combined(std::vector<SwitchTree> topologies) {
  std::stable_partition(topologies.begin(), topologies.end(),
                        [](const SwitchTree& one) { return !one.empty() && !one.front().is_block; });
  SwitchTree all;
  std::set<std::string> taken;
  for (const SwitchTree& topology : topologies) {
    std::set<std::string> own;
    for (const Switch& one : topology) {
      own.insert("switch " + one.name);
      for (const std::string& node : expand_hosts(one.nodes).value_or(Hosts{})) own.insert(node);
    }
    if (std::ranges::any_of(own, [&](const std::string& name) { return taken.contains(name); })) continue;
    taken.merge(own);
    all.insert(all.end(), topology.begin(), topology.end());
  }
  return all;
}

}  // namespace fabric_check
