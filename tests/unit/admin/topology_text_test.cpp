// The forms are those of Slurm 25.11.
#include "core/policy/topology_text.hpp"

#include <gtest/gtest.h>

namespace fabric_check {
namespace {

std::string names_in(const SwitchTree& tree) {
  std::string names;
  for (const Switch& one : tree) names += one.noun() + " " + one.name + ";";
  return names;
}

TEST(TopologyText, EachEntryOfTheYamlHasAName) {
  EXPECT_EQ(
      topology_names("%YAML 1.1\n---\n- topology: racks\n  cluster_default: true\n- flat: true\n  topology: 'b'\n"),
      (std::vector<std::string>{"racks", "b"}));
  EXPECT_TRUE(topology_names("invalid entity:topoconf for keyword:show").empty());
}

TEST(TopologyText, TreesGoBeforeBlocksOfTheSameNodes) {
  const SwitchTree blocks = parse_topology("BlockName=b1 BlockIndex=0 Nodes=n[1-4] BlockSize=4\n");
  const SwitchTree tree =
      parse_topology("SwitchName=top Level=1 Nodes=n[1-4] Switches=s1\nSwitchName=s1 Level=0 Nodes=n[1-4]\n");
  const SwitchTree others = parse_topology("SwitchName=s9 Level=0 Nodes=m[1-2]\n");
  EXPECT_EQ(names_in(combined({{}, blocks, tree, others})), "switch s1;switch top;switch s9;");
  EXPECT_EQ(names_in(combined({blocks, others})), "switch s9;block b1;");
}

}  // namespace
}  // namespace fabric_check
