// A correction leaves a job that works, whatever else it has set.
#include "core/base/text.hpp"
#include "tests/unit/stacks/node.hpp"

namespace fabric_check {
namespace {

std::string warnings_for(const TestNode& node, const Environment& job) {
  std::vector<std::string> all;
  for (const Finding& finding : node.corrections(job).advice) all.push_back(finding.code + " " + finding.observed);
  return join(all, ", ");
}

TEST(WholeJob, EfaGroupsStayEqual) {
  const auto forced = [](int devices, int lost, const Environment& job = {}) {
    TestNode node{Fabric::efa, devices};
    node.selection.usable.resize(devices - lost);
    return node.value("OFI_NCCL_FORCE_NUM_RAILS", job);
  };
  EXPECT_EQ(forced(32, 0), unset);
  EXPECT_EQ(forced(32, 1), "3");
  EXPECT_EQ(forced(32, 3), "2");
  EXPECT_EQ(forced(16, 1), "2");
  EXPECT_EQ(forced(4, 1), unset);
  EXPECT_EQ(forced(32, 1, {{"OFI_NCCL_FORCE_NUM_RAILS", "4"}}), "3");
  EXPECT_EQ(forced(32, 1, {{"OFI_NCCL_FORCE_NUM_RAILS", "1"}}), "1");
}

TEST(WholeJob, NcclKeepsItsMergedGroupsAndPlanes) {
  TestNode node{Fabric::ib, 4};
  const std::string groups = "mlx5_0,mlx5_1:1;mlx5_2,mlx5_3";
  node.expect_kept("NCCL_NET_FORCE_MERGE", {groups});
  node.leave_out("mlx5_1:1");
  node.expect_replaced("NCCL_NET_FORCE_MERGE", {groups}, "mlx5_0;mlx5_2,mlx5_3");
  node.expect_replaced("NCCL_NET_FORCE_MERGE", {"mlx5_1"}, unset);
  node.expect_replaced("NCCL_IB_HCA", {"mlx5_3::0:1,mlx5:1:-1:0"}, "=mlx5_3::0:1,mlx5_0:1:-1:0,mlx5_2:1:-1:0");
}

TEST(WholeJob, OnlyMvapichGivesUpARailThatAnotherNodeHasLost) {
  TestNode node{Fabric::ib, 3};
  node.selection.lost_elsewhere = {"mlx5_1:1"};
  const Environment job{{"MV2_IBA_HCA", "mlx5_0:mlx5_1"}, {"NCCL_IB_HCA", "mlx5"}};
  EXPECT_EQ(node.corrected(job), (Environment{{"MV2_IBA_HCA", "mlx5_0"}, {"NCCL_IB_HCA", "mlx5"}}));
}

TEST(WholeJob, ASearchForAGidFindsOne) {
  for (const std::string library : {"NCCL", "NVSHMEM"}) {
    TestNode node{Fabric::roce, 1};
    Gid& routable = node.inventory.ports[0].gids.back();
    routable.value = "::ffff:10.1.0.2";
    const std::string family = library + "_IB_ADDR_FAMILY";
    const std::string range = library + "_IB_ADDR_RANGE";
    node.expect_replaced(family, {"AF_INET6"}, "AF_INET");
    EXPECT_EQ(node.value(family, {{family, "AF_INET6"}, {library + "_IB_GID_INDEX", "3"}}), "AF_INET6");
    node.expect_kept(range, {"10.1.0.0/16", "::/0", "nonsense"});
    node.expect_replaced(range, {"10.2.0.0/16"}, unset);
    EXPECT_EQ(node.value(family), unset);
    routable = {3, GidKind::roce_v2_ipv6, "fd00::2"};
    EXPECT_EQ(node.value(family), "AF_INET6");
  }
}

TEST(WholeJob, ANamedNetworkOrPluginHasADevice) {
  TestNode{}.expect_replaced("NCCL_NET", {"IB", "IBext_v8"}, "Socket");
  TestNode{Fabric::ib, 1}.expect_kept("NCCL_NET", {"IB"});
  const TestNode efa{Fabric::efa, 2};
  efa.expect_replaced("NCCL_NET", {"IB"}, unset);
  EXPECT_EQ(warnings_for(efa, {{"NCCL_NET_PLUGIN", "none"}}), "slow-path NCCL_NET_PLUGIN=none");
  EXPECT_EQ(warnings_for(TestNode{Fabric::ib, 1}, {{"NCCL_NET_PLUGIN", "none"}}), "");
  TestNode moved;
  moved.add_port("mlx5_0", Fabric::ib, false);
  moved.selection.asked = true;
  EXPECT_EQ(moved.value("NCCL_IBEXT_DISABLE", {{"NCCL_NET_PLUGIN", "libnccl-net.so"}}), "1");
  moved.expect_replaced("OMPI_MCA_btl", {"^tcp,openib", "^tcp"}, "^openib");
  moved.expect_kept("OMPI_MCA_btl", {"^uct"});
}

TEST(WholeJob, ASelfAssignedAddressIsNoEvidence) {
  TestNode node{Fabric::roce, 1};
  node.inventory.interfaces.pop_back();
  node.inventory.link_local_interfaces = {{.name = "rail0", .addresses = {"169.254.12.7/16"}}};
  EXPECT_EQ(node.corrected(), Environment{});
  node.inventory.link_local_interfaces.push_back({.name = "usb0", .addresses = {"169.254.3.1/24"}});
  EXPECT_EQ(node.value("NCCL_SOCKET_IFNAME"), "=eth0,rail0");
  for (const char* name : {"NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME", "OMPI_MCA_btl_tcp_if_include"})
    node.expect_kept(name, {"rail0", "usb0", "usb0,eth0"});
  node.inventory.link_local_interfaces.back().host_local = true;
  node.expect_replaced("GLOO_SOCKET_IFNAME", {"usb0"}, "eth0");
}

TEST(WholeJob, NvshmemKeepsALaterMappingAndFindsRenamedCards) {
  TestNode node{Fabric::ib};
  for (const char* name : {"gpunic0", "gpunic1"}) node.add_port(name, Fabric::ib, true).driver = "mlx5_core";
  node.add_aside("mlx5_9", Fabric::roce, AsidePort::management);
  EXPECT_EQ(node.corrected({}, "NVSHMEM"), (Environment{{"NVSHMEM_HCA_PE_MAPPING", "gpunic0:1:1,gpunic1:1:1"}}));
  EXPECT_EQ(node.value("NVSHMEM_HCA_PREFIX", {{"NVSHMEM_IB_ENABLE_IBGDA", "1"}}), "gpunic");
  EXPECT_EQ(node.value("NVSHMEM_HCA_PREFIX", {{"NVSHMEM_IB_ENABLE_IBGDA", "false"}}), unset);
  EXPECT_EQ(warnings_for(node, {{"NVSHMEM_HCA_LIST", "mlx5_9:1"}}), "slow-path NVSHMEM_HCA_LIST=mlx5_9:1");
}

TEST(WholeJob, MpiOnTcpIsNoSlowPathBesideNcclOnTheFabric) {
  const TestNode node{Fabric::ib, 2};
  EXPECT_EQ(warnings_for(node, {{"UCX_TLS", "tcp"}}), "slow-path UCX_TLS=tcp");
  EXPECT_EQ(warnings_for(node, {{"UCX_TLS", "tcp"}, {"NCCL_IB_HCA", "mlx5"}}), "");
  EXPECT_EQ(warnings_for(node, {{"UCX_TLS", "tcp"}, {"NCCL_IB_DISABLE", "1"}}),
            "slow-path NCCL_IB_DISABLE=1, slow-path UCX_TLS=tcp");
}

TEST(WholeJob, AnyOtherVariableThatNamesABadDeviceOrGidIsWarnedOf) {
  TestNode node{Fabric::roce, 11};
  const Environment job{{"MC_TE_FILTERS", "mlx5_0,mlx5_1"},
                        {"HCOLL_MAIN_IB", "mlx5_1:1"},
                        {"MC_GID_INDEX", "3"},
                        {"A_LIST", "mlx5_10"},
                        {"B_EXCLUDE", "mlx5_1"},
                        {"C_LIST", "^mlx5_1"},
                        {"FABRIC_CHECK_SLOW_PATH", "ok"}};
  EXPECT_EQ(warnings_for(node, job), "");
  EXPECT_EQ(warnings_for(node, {{"MC_GID_INDEX", "5"}}), "setting-fails MC_GID_INDEX=5");
  EXPECT_EQ(warnings_for(node.leave_out("mlx5_1:1"), job), "setting-fails HCOLL_MAIN_IB, setting-fails MC_TE_FILTERS");
}

}  // namespace
}  // namespace fabric_check
