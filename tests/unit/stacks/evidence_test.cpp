// What changes a variable: a fault or a probe always, and tidiness only on request.
#include "tests/unit/stacks/node.hpp"

namespace fabric_check {
namespace {

// Four rails, a storage port that is listed before them, and a management NIC.
TestNode with_storage_and_management() {
  TestNode node{Fabric::ib};
  node.add_aside("mlx5_0", Fabric::ib, AsidePort::other);
  for (const char* rail : {"mlx5_1", "mlx5_2", "mlx5_3", "mlx5_4"}) node.add_port(rail, Fabric::ib, true);
  node.add_aside("mlx5_bond_0", Fabric::roce, AsidePort::management);
  return node;
}

TEST(Tidying, AHealthyNodeGetsNoVariableUnlessItIsAskedFor) {
  TestNode node = with_storage_and_management();
  EXPECT_EQ(node.value("NCCL_IB_HCA"), "=mlx5_1:1,mlx5_2:1,mlx5_3:1,mlx5_4:1,mlx5_0:1");
  for (const Change& change : node.changes()) EXPECT_TRUE(change.tidying) << change.name;
  node.selection.tidies = false;
  EXPECT_EQ(node.corrected(), Environment{});
}

TEST(Tidying, WithoutItAFaultTakesOutOnlyTheBadPort) {
  TestNode node = with_storage_and_management().leave_out("mlx5_2:1");
  node.selection.tidies = false;
  EXPECT_EQ(node.value("NCCL_IB_HCA"), "=mlx5_1:1,mlx5_3:1,mlx5_4:1,mlx5_0:1,mlx5_bond_0:1");
  EXPECT_EQ(node.value("MV2_IBA_HCA"), "mlx5_1:mlx5_3:mlx5_4") << "each rank would spread over all of a list";
}

TEST(Tidying, ARailThatNeverAnsweredIsEvidenceAndNoTidying) {
  TestNode node{Fabric::ib, 2};
  node.add_aside("mlx5_2", Fabric::ib, AsidePort::unused);
  node.selection.tidies = false;
  EXPECT_EQ(node.value("NCCL_IB_HCA"), "=mlx5_0:1,mlx5_1:1");
}

TEST(VerbsPrefix, CostsWorkingRailsOnlyOnASignThatTheJobUsesTheProvider) {
  const TestNode node = with_storage_and_management().leave_out("mlx5_2:1");
  EXPECT_EQ(node.corrected({}, "FI_VERBS"), Environment{});
  const Environment filters = node.corrected({{"FI_PROVIDER", "verbs"}}, "FI_VERBS");
  ASSERT_EQ(filters.size(), 1);
  EXPECT_TRUE(filters.begin()->second == "rail1" || filters.begin()->second == "mlx5_1") << filters.begin()->second;
}

TEST(RailsApart, KeepNcclToItsOwnRailWhileItHasSeveral) {
  TestNode node{Fabric::roce, 3};
  node.selection.tidies = false;
  node.selection.has_lost_rail = true;
  node.leave_out("mlx5_0:1");
  node.expect_kept("NCCL_CROSS_NIC", {"1"});
  node.selection.rails_apart = true;
  EXPECT_EQ(node.value("NCCL_CROSS_NIC"), "0");
  node.expect_replaced("NCCL_CROSS_NIC", {"1", "2"}, "0");
  EXPECT_EQ(node.leave_out("mlx5_1:1").value("NCCL_CROSS_NIC"), unset);
}

TEST(Loopback, JoinsNoTwoNodes) {
  const TestNode node;
  node.expect_replaced("NCCL_SOCKET_IFNAME", {"lo", "=lo", "lo,eth0"}, "=eth0");
  node.expect_replaced("OMPI_MCA_btl_tcp_if_include", {"lo", "127.0.0.0/8"}, "10.0.0.0/24");
  node.expect_kept("OMPI_MCA_btl_tcp_if_include", {"lo,eth0"});
  EXPECT_TRUE(node.changes({{"NCCL_SOCKET_IFNAME", "lo"}, {"SLURM_JOB_NODELIST", "n1"}}).empty());
  EXPECT_FALSE(node.changes({{"NCCL_SOCKET_IFNAME", "lo"}, {"SLURM_JOB_NODELIST", "n[1-2]"}}).empty());
}

TEST(Enroot, IsGivenTheNumbersOfTheDevicesThatAreLeft) {
  constexpr const char* name = "MELLANOX_VISIBLE_DEVICES";
  TestNode node{Fabric::ib, 3};
  node.selection.mellanox_devices = {"mlx5_2", "not_granted", "mlx5_0", "mlx5_1"};
  node.expect_kept(name, {"all"});
  node.leave_out("mlx5_0:1");
  EXPECT_EQ(node.value(name), unset) << "a value would turn the hook on";
  node.expect_replaced(name, {"all", "0,1,2,3"}, "0,1,3");
  node.expect_kept(name, {"0,3", "2", "none", "void", "2,9"});
}

TEST(NamedPaths, EachIsProbedAndOnlyASilentOneIsChanged) {
  struct Case {
    Fabric fabric;
    std::string name, value;
    Path path;
    std::string verified;
  };
  const std::vector<Case> cases{
      {Fabric::roce, "NCCL_IB_TC", "106", {.traffic_class = 106}, "0"},
      {Fabric::roce, "NVSHMEM_IB_TRAFFIC_CLASS", " 106", {.traffic_class = 106}, "0"},
      {Fabric::roce, "UCX_IB_TRAFFIC_CLASS", "0x6a", {.traffic_class = 106}, "0"},
      {Fabric::roce, "NCCL_IB_GID_INDEX", "5", {.gid_index = 5}, "3"},
      {Fabric::ib, "NCCL_IB_SL", "3", {.service_level = 3}, "0"},
      {Fabric::ib, "NVSHMEM_IB_SL", "3", {.service_level = 3}, "0"},
      {Fabric::ib, "UCX_IB_SL", "3", {.service_level = 3}, "0"},
      {Fabric::ib, "MV2_DEFAULT_SERVICE_LEVEL", "3", {.service_level = 3}, "0"},
      {Fabric::ib, "NCCL_IB_PKEY", "2", {.pkey = 0x8001}, "0"},
      {Fabric::ib, "UCX_IB_PKEY", "0x1", {.pkey = 0x8001}, "0x7fff"},
  };
  for (const auto& [fabric, name, value, path, verified] : cases) {
    TestNode node{fabric, 1};
    if (fabric == Fabric::roce) node.inventory.ports[0].gids.push_back({5, GidKind::roce_v2_ipv4});
    const std::vector<NamedPath> named = node.corrections({{name, value}}).paths;
    ASSERT_EQ(named.size(), 1) << name;
    EXPECT_EQ(named[0].path, path) << name;
    node.expect_kept(name, {value});
    node.selection.silent_paths = {path};
    node.expect_replaced(name, {value}, verified);
  }
}

TEST(NamedPaths, TheDefaultOneAndWhatNoLibraryCouldReadCostNoProbe) {
  const TestNode roce{Fabric::roce, 1};
  for (const char* value : {"0", "auto", "-1", "256", ""})
    EXPECT_TRUE(roce.corrections({{"UCX_IB_TRAFFIC_CLASS", value}}).paths.empty()) << value;
  EXPECT_TRUE(roce.corrections({{"NCCL_IB_GID_INDEX", "3"}}).paths.empty());
  EXPECT_TRUE((TestNode{Fabric::ib, 1}.corrections({{"NCCL_IB_TC", "106"}}).paths.empty()));
}

}  // namespace
}  // namespace fabric_check
