// What a port's own files tell wrongly or not at all, and how few of them a check reads.
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

TEST(Links, ABondsLostMemberIsNamedAlthoughItsPortIsActive) {
  const Tree tree;
  tree.files(tree.port("mlx5_bond_0", 1, "Ethernet"), {{"gids/0", "0000:0000:0000:0000:0000:ffff:0a00:0001"},
                                                       {"gid_attrs/types/0", "RoCE v2"},
                                                       {"gid_attrs/ndevs/0", "bond0"}});
  tree.files("sys/class/net", {{"bond0/bonding/slaves", "eth0 eth1"}, {"eth0/carrier", "1"}, {"eth1/carrier", "1"}});
  const auto findings = [&] { return judge_host(inventory_of(tree.root()), {"mlx5_bond_0:1"}); };
  EXPECT_TRUE(findings().empty());
  tree.file("sys/class/net/eth1/carrier", "0");
  ASSERT_EQ(findings().size(), 1);
  EXPECT_EQ(findings()[0].message, "eth1 has no link, so the bond of mlx5_bond_0:1 runs without one of its 2 members");
}

TEST(Links, AKernelThatKnowsNoXdrDoesNotMakeRailsSlow) {
  const Tree tree;
  for (const std::string number : {"0", "1"}) {
    const std::string card = "sys/devices/pci0000:10/0000:1" + number + ":00.0";
    tree.file(tree.port("mlx5_" + number) + "/rate", "10 Gb/sec (4X SDR)");
    tree.files(card, {{"vendor", "0x15b3"}, {"device", "0x1023"}});
    tree.link("sys/class/infiniband/mlx5_" + number + "/device", "../../../../" + card);
  }
  EXPECT_EQ(summary(inventory_of(tree.root())), "mlx5_0:1 ib active 800, mlx5_1:1 ib active 800");
  tree.file("sys/class/infiniband/mlx5_1/ports/1/rate", "800 Gb/sec (4X XDR)");
  EXPECT_EQ(summary(inventory_of(tree.root())), "mlx5_0:1 ib active 10, mlx5_1:1 ib active 800");
}

TEST(Links, APartitionTableIsReadOnlyUpToThePortsOwnUnlessAllAreWanted) {
  const Tree tree;
  const std::string port = tree.port("mlx5_0");
  tree.files(port, {{"pkeys/0", "0x7fff"}, {"pkeys/1", "0x8001"}, {"pkeys/2", "0x0000"}, {"pkeys/3", "0x8002"}});
  Recording recording;
  EXPECT_EQ(read_inventory(tree.root(), {}, &recording, Partitions::up_to_own).value().ports.at(0).pkeys.size(), 2);
  EXPECT_FALSE(recording.entries.contains(port + "/pkeys/2"));
  EXPECT_EQ(inventory_of(tree.root()).ports.at(0).pkeys.size(), 3);
}

}  // namespace
}  // namespace fabric_check
