#include "tests/unit/stacks/node.hpp"

namespace fabric_check {
namespace {

TestNode with_dead_first_rail(int rails = 2) { return TestNode{Fabric::roce, rails}.leave_out("mlx5_0:1"); }

TEST(AllStacks, AHealthyNodeGetsNothing) {
  EXPECT_EQ(TestNode{}.corrected(), Environment{});
  for (const Fabric fabric : {Fabric::ib, Fabric::roce, Fabric::iwarp, Fabric::opa, Fabric::efa, Fabric::cxi}) {
    TestNode node{fabric, 2};
    node.add_port("spare", fabric, false).state = PortState::down;
    EXPECT_EQ(node.corrected(), Environment{});
    node.selection.asked = true;
    EXPECT_EQ(node.corrected(), Environment{});
  }
}

TEST(AllStacks, ADeadRailIsAvoidedForOneReason) {
  TestNode node = with_dead_first_rail();
  const Environment expected{{"FI_MVERBS_IFACE", "rail1"},
                             {"FI_VERBS_IFACE", "rail1"},
                             {"MV2_IBA_HCA", "mlx5_1"},
                             {"NCCL_IB_HCA", "=mlx5_1:1"},
                             {"NCCL_SOCKET_IFNAME", "=eth0,rail1"},
                             {"NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", "=eth0,rail1"},
                             {"NVSHMEM_HCA_LIST", "^mlx5_0:1"},
                             {"OMPI_MCA_btl_openib_if_include", "mlx5_1:1"},
                             {"OMPI_MCA_btl_tcp_if_include", "10.0.0.0/24,10.1.1.0/24"},
                             {"PSM3_NIC", "mlx5_1"},
                             {"UCX_NET_DEVICES", "mlx5_1:1,eth0,rail1"}};
  EXPECT_EQ(node.corrected(), expected);
  for (const Change& change : node.changes()) EXPECT_EQ(change.reason, "the job cannot use mlx5_0:1");
  node.selection.export_when = ExportWhen::never;
  EXPECT_EQ(node.corrected(), expected);
}

TEST(AllStacks, AlwaysPinsButKeepsWhatWorks) {
  TestNode node{Fabric::roce, 2};
  node.selection.export_when = ExportWhen::always;
  EXPECT_EQ(node.corrected({}, "MV2_"), (Environment{{"MV2_IBA_HCA", "mlx5_0:mlx5_1"},
                                                     {"MV2_DEFAULT_PORT", "1"},
                                                     {"MV2_DEFAULT_GID_INDEX", "3"},
                                                     {"MV2_USE_RoCE", "1"},
                                                     {"MV2_USE_RDMAOE", "1"}}));
  EXPECT_EQ(node.value("FI_VERBS_IFACE"), "rail");
  EXPECT_EQ(node.value("I_MPI_OFA_ADAPTER_NAME"), "mlx5_0");
  EXPECT_EQ(node.value("UCX_NET_DEVICES"), "mlx5_0:1,mlx5_1:1,eth0,rail0,rail1");
  node.expect_kept("UCX_NET_DEVICES", {"mlx5_1:1"});
  node.expect_kept("MV2_IBA_HCA", {"mlx5_1"});
}

TEST(AllStacks, AskedForTcpEveryNodeMoves) {
  TestNode plain;
  plain.selection.asked = true;
  const Environment expected{{"FI_PROVIDER", "tcp"},
                             {"FI_SOCKETS_IFACE", "eth0"},
                             {"FI_TCP_IFACE", "eth0"},
                             {"GLOO_SOCKET_IFNAME", "eth0"},
                             {"I_MPI_FABRICS_LIST", "tcp"},
                             {"I_MPI_OFI_PROVIDER", "tcp"},
                             {"I_MPI_TCP_NETMASK", "eth0"},
                             {"NCCL_IB_DISABLE", "1"},
                             {"NCCL_NET", "Socket"},
                             {"NCCL_SOCKET_IFNAME", "=eth0"},
                             {"OMPI_MCA_btl_tcp_if_include", "10.0.0.0/24"},
                             {"UCX_NET_DEVICES", "eth0"}};
  EXPECT_EQ(plain.corrected(), expected);

  TestNode node = plain;
  node.add_port("mlx5_0", Fabric::ib, false);
  Environment after =
      node.corrected({{"UCX_NET_DEVICES", "mlx5_0:1"}, {"UCX_TLS", "rc,self"}, {"FI_PROVIDER", "verbs"}});
  EXPECT_EQ(after.extract("OMPI_MCA_btl_openib_if_exclude").mapped(), "mlx5_0:1");
  EXPECT_EQ(after.extract("UCX_TLS").mapped(), "rc,self,tcp");
  EXPECT_EQ(after, expected);
  node.expect_replaced("I_MPI_FABRICS", {"shm:dapl", "ofa"}, "shm:tcp");
  node.expect_kept("I_MPI_FABRICS", {"shm:ofi"});
  node.expect_replaced("OMPI_MCA_btl", {"openib,self"}, "tcp,self");
  EXPECT_EQ(node.value("I_MPI_OFI_PROVIDER", {{"FI_PROVIDER", "sockets"}}), "sockets");
}

TEST(AllStacks, APortThatPeersLackIsHidden) {
  TestNode node;
  node.add_port("mlx5_0", Fabric::ib, false);
  EXPECT_EQ(node.value("UCX_NET_DEVICES"), "eth0,rail0");
  EXPECT_EQ(node.value("NCCL_IB_DISABLE"), "1");
  EXPECT_EQ(node.value("FI_PROVIDER"), "^verbs,mverbs,psm2,opx,efa,cxi,psm3,mlx,ucx");
  EXPECT_EQ(node.value("PSM3_HAL", {{"FI_PROVIDER", "psm3"}}), "sockets");
  node.inventory.interfaces.clear();
  node.selection.interface.clear();
  EXPECT_EQ(node.value("UCX_TLS"), "^ib");
}

TEST(AllStacks, AnOddDeviceNameIsNeverExported) {
  for (const char* name : {"a,b", "a:1", "^a", "a b", "a*", "$(a)", "a\n", "\xff", "all", "7"}) {
    TestNode node = with_dead_first_rail();
    const Environment without = node.corrected({}, "UCX_");
    node.add_port(name, Fabric::roce, true);
    node.inventory.interfaces.back().name = name;
    EXPECT_EQ(node.corrected({}, "UCX_"), without) << name;
    EXPECT_EQ(node.leave_out("mlx5_1:1").corrected({}, "UCX_"), Environment{}) << name;
  }
}

TEST(AllStacks, TheNearestPortIsForOneHcaLibraries) {
  const TestNode node{Fabric::ib, 2};
  Environment values;
  for (const Change& change : nearest_port_variables(node.inventory, node.selection, "mlx5_1:1")) {
    values[change.name] = change.value.value();
  }
  EXPECT_EQ(values, (Environment{{"FI_VERBS_IFACE", "rail1"},
                                 {"I_MPI_OFA_ADAPTER_NAME", "mlx5_1"},
                                 {"MV2_DEFAULT_PORT", "1"},
                                 {"MV2_IBA_HCA", "mlx5_1"},
                                 {"PSM3_NIC", "mlx5_1"}}));
  EXPECT_TRUE(nearest_port_variables(node.inventory, node.selection, "mlx5_9:1").empty());
}

TEST(Addressing, OnePartitionHasThreeSpellings) {
  TestNode node{Fabric::ib, 1};
  node.expect_kept("UCX_IB_PKEY", {"0x1", "0x7fff", "auto"});
  node.expect_replaced("UCX_IB_PKEY", {"0x8001"}, "0x1");
  node.expect_replaced("UCX_IB_PKEY", {"0x2", "1", ""}, unset);
  node.expect_kept("MV2_DEFAULT_PKEY", {"0x8001", "1", "0xFFFF"});
  node.expect_replaced("NCCL_IB_PKEY", {"0x8001", "1"}, unset);
  node.selection.pkey = 0x8001;
  EXPECT_EQ(
      node.corrected(),
      (Environment{
          {"MV2_DEFAULT_PKEY", "0x8001"}, {"NCCL_IB_PKEY", "2"}, {"PSM3_PKEY", "0x8001"}, {"UCX_IB_PKEY", "0x1"}}));
  node.expect_replaced("MV2_DEFAULT_PKEY", {"0xffff"}, "0x8001");
}

TEST(Addressing, AGidIndexIsSetOnlyWhenPeersLackTheBestKind) {
  TestNode node{Fabric::roce, 2};
  node.selection.gid_kind = GidKind::roce_v2_ipv4;
  EXPECT_EQ(node.corrected(), Environment{});
  node.expect_kept("NCCL_IB_GID_INDEX", {"3", "0", "-1"});
  node.expect_replaced("NCCL_IB_GID_INDEX", {"2", "99"}, "3");
  node.expect_replaced("UCX_IB_GID_INDEX", {"", "x"}, "3");
  node.selection.gid_kind = GidKind::roce_v2_link_local;
  EXPECT_EQ(node.corrected(), (Environment{{"MV2_DEFAULT_GID_INDEX", "1"},
                                           {"NCCL_IB_GID_INDEX", "1"},
                                           {"NVSHMEM_IB_GID_INDEX", "1"},
                                           {"UCX_IB_GID_INDEX", "1"}}));
  EXPECT_EQ(node.value("UCX_IB_GID_INDEX", {{"UCX_IB_ROCE_SUBNETS", "10.1.0.0/16"}}), unset);
  node.inventory.ports[1].gids[1].index = 2;
  EXPECT_EQ(node.corrected(), Environment{});
}

TEST(Interfaces, AMissingOneIsReplacedAndAnUnknownOneKept) {
  for (const char* name :
       {"FI_TCP_IFACE", "FI_SOCKETS_IFACE", "GLOO_SOCKET_IFNAME", "I_MPI_HYDRA_IFACE", "UCX_NET_DEVICES"}) {
    TestNode node;
    node.inventory.interfaces.push_back({.name = "docker0", .host_local = true});
    node.expect_kept(name, {"eth0"});
    node.expect_replaced(name, {"ib0", "docker0", "lo"}, "eth0");
    EXPECT_EQ(node.value(name, {{name, "lo"}, {"SLURM_JOB_NODELIST", "n1"}}), "lo") << name;
    node.inventory.interfaces.clear();
    node.expect_kept(name, {"ib0"});
  }
}

TEST(Mvapich2, ReadsColonsAndKeepsTheUsersRailCount) {
  const TestNode node = with_dead_first_rail(3);
  EXPECT_EQ(node.value("MV2_IBA_HCA"), "mlx5_1:mlx5_2");
  EXPECT_EQ(node.value("MV2_IBA_HCA", {{"MV2_NUM_HCAS", "1"}}), "mlx5_1");
  node.expect_kept("MV2_IBA_HCA", {"mlx5_2", "mlx5_2:mlx5_1"});
  node.expect_replaced("MV2_IBA_HCA", {"mlx5_0", "mlx5", "mlx5_1,mlx5_2", "mlx5_0:mlx5_1"}, "mlx5_1");
  node.expect_replaced("MV2_IBA_HCA", {""}, "mlx5_1:mlx5_2");
  node.expect_replaced("MV2_DEFAULT_PORT", {"2", "x", ""}, "1");
}

TEST(Mvapich2, APortNumberIsNoSecondRail) {
  TestNode{Fabric::ib, 2}.expect_replaced("MV2_IBA_HCA", {"mlx5_1:1"}, "mlx5_1");
}

TEST(Mvapich2, AHealthyNodeFollowsPeersThatLeaveAPortOut) {
  TestNode node{Fabric::roce, 2};
  node.selection.asked = true;
  node.selection.ports_left_out = true;
  EXPECT_EQ(node.corrected(),
            (Environment{{"MV2_IBA_HCA", "mlx5_0:mlx5_1"}, {"MV2_USE_RoCE", "1"}, {"MV2_USE_RDMAOE", "1"}}));
}

TEST(Mvapich, OnlyTheUsersOwnVariablesAreCorrected) {
  const TestNode node = with_dead_first_rail();
  EXPECT_EQ(node.corrected({}, "MVP_"), Environment{});
  node.expect_kept("MVP_IBA_HCA", {"mlx5_1"});
  node.expect_replaced("MVP_IBA_HCA", {"mlx5_0"}, "mlx5_1");
}

TEST(IntelMpi, DaplEntriesAreMatchedByTheirFields) {
  TestNode node{Fabric::ib, 2};
  node.inventory.dapl = {{"absent", "libdaploscm.so.2", "mlx4_0", 1},
                         {"first", "libdaploscm.so.2", "mlx5_0", 1},
                         {"first-cm", "libdaplofa.so.2", "rail0", 0},
                         {"second-cm", "libdaplofa.so.2", "rail1", 0},
                         {"ofa-v2-mlx5_0-1", "libdaploscm.so.2", "mlx5_1", 1}};
  EXPECT_EQ(node.corrected(), Environment{});
  node.expect_replaced("I_MPI_DAPL_PROVIDER", {"absent", "unlisted", ""}, "first");
  node.leave_out("mlx5_0:1");
  EXPECT_EQ(node.value("I_MPI_DAPL_PROVIDER"), "ofa-v2-mlx5_0-1");
  EXPECT_EQ(node.value("I_MPI_DAPL_PROVIDER", {{"DAT_OVERRIDE", "/my/dat.conf"}}), unset);
  node.expect_replaced("I_MPI_DAPL_PROVIDER", {"first-cm"}, "second-cm");
  node.expect_kept("I_MPI_DAPL_PROVIDER", {"second-cm"});
  EXPECT_EQ(node.value("I_MPI_OFA_ADAPTER_NAME", {{"I_MPI_FABRICS", "shm:ofa"}}), "mlx5_1");
}

TEST(Libfabric, VerbsTakesPrefixes) {
  TestNode node{Fabric::ib, 2};
  node.add_port("mlx5_10", Fabric::roce, false).netdev = "eth9";
  EXPECT_EQ(node.value("FI_VERBS_IFACE"), "rail");
  node.expect_kept("FI_VERBS_IFACE", {"rail1", "ra"});
  node.expect_replaced("FI_VERBS_IFACE", {"eth9", "ib0", ""}, "rail");
  node.expect_kept("FI_VERBS_DEVICE_NAME", {"MLX5_0"});
  node.expect_replaced("FI_VERBS_DEVICE_NAME", {"mlx4"}, unset);
}

TEST(Libfabric, VerbsGivesUpRailsOnlyForAFault) {
  EXPECT_EQ(with_dead_first_rail(3).value("FI_VERBS_IFACE"), "rail1");
  TestNode healthy{Fabric::roce, 2};
  healthy.add_aside("mlx5_2", Fabric::roce, AsidePort::management);
  EXPECT_EQ(healthy.corrected({}, "FI_"), Environment{});
}

TEST(Libfabric, AnInterfaceWithoutAnAddressIsNotNamed) {
  TestNode node = with_dead_first_rail();
  node.inventory.interfaces.resize(1);
  EXPECT_EQ(node.corrected({}, "FI_VERBS"), (Environment{{"FI_VERBS_DEVICE_NAME", "mlx5_1"}}));
}

TEST(Libfabric, Psm3TakesPatterns) {
  const TestNode node = with_dead_first_rail(3);
  node.expect_kept("PSM3_NIC", {"mlx5_[12]", "+(mlx5_1|x)", "1", "eth0", "*(?|?|?)x", std::string(100000, '*')});
  node.expect_replaced("PSM3_NIC", {"mlx5_*", "any", "", "mlx5"}, "@(mlx5_1|mlx5_2)");
}

TEST(Libfabric, EfaSeesOnlyItsOwnDevices) {
  TestNode node{Fabric::efa, 3};
  node.add_aside("management", Fabric::roce, AsidePort::management);
  EXPECT_EQ(node.corrected({}, "FI_"), Environment{});
  node.expect_replaced("FI_EFA_IFACE", {""}, "mlx5_0,mlx5_1,mlx5_2");
  EXPECT_EQ(node.leave_out("mlx5_1:1").corrected({}, "FI_"), (Environment{{"FI_EFA_IFACE", "mlx5_0,mlx5_2"}}));
}

TEST(Ucx, ReadsNamesAsItsLatestReleaseDoes) {
  const TestNode node = with_dead_first_rail();
  node.expect_kept("UCX_NET_DEVICES", {"mlx5_1:1", "mlx5_1", "mlx5_9:1,mlx5_1:1", "eth0", "^mlx5_0:1,rail0"});
  node.expect_replaced("UCX_NET_DEVICES", {"", "mlx5_9:1", "\xff\n", std::string(100000, ',')}, "mlx5_1:1,eth0");
  node.expect_replaced("UCX_NET_DEVICES", {"all", "^mlx5_0:1"}, "mlx5_1:1,eth0,rail1");
  node.expect_replaced("UCX_NET_DEVICES", {"mlx5_0:1,mlx5_1:1"}, "mlx5_1:1");
  node.expect_replaced("UCX_NET_DEVICES", {"^eth0"}, "mlx5_1:1,rail1");
}

TEST(OpenMpi, NeverGetsBothLists) {
  const TestNode node = with_dead_first_rail();
  const Environment enough{{"OMPI_MCA_btl_openib_if_exclude", "mlx5_0"}};
  EXPECT_EQ(node.corrected(enough, "OMPI_MCA_btl_openib"), enough);
  EXPECT_EQ(node.corrected({{"OMPI_MCA_btl_openib_if_exclude", "other"}}, "OMPI_MCA_btl_openib"),
            (Environment{{"OMPI_MCA_btl_openib_if_exclude", "other,mlx5_0:1"}}));
}

TEST(OpenMpi, KeepsTheListFromSlurmsGresWhileNoPortIsBad) {
  const Environment list{{"OMPI_MCA_btl_openib_if_include", "mlx4_0,mlx4_1"}};
  const TestNode healthy{Fabric::ib, 2};
  EXPECT_NE(healthy.corrected(list, "OMPI_"), list);
  for (const char* name : {"SLURM_STEP_NICS", "SLURM_JOB_NICS"}) {
    Environment job = list;
    job.emplace(name, "mlx4_0,mlx4_1");
    EXPECT_EQ(healthy.corrected(job, "OMPI_"), list);
    EXPECT_EQ(with_dead_first_rail().corrected(job, "OMPI_MCA_btl_openib"),
              (Environment{{"OMPI_MCA_btl_openib_if_include", "mlx5_1:1"}}));
  }
}

TEST(OpenMpi, IsKeptOffAMisleadingInterface) {
  TestNode node;
  node.inventory.interfaces.push_back({.name = "docker0", .addresses = {"172.17.0.1/16"}});
  node.selection.misleading_interfaces = {"docker0"};
  EXPECT_EQ(node.corrected({}, "OMPI_"), (Environment{{"OMPI_MCA_btl_tcp_if_include", "10.0.0.0/24"}}));
  node.expect_kept("OMPI_MCA_btl_tcp_if_include", {"10.0.0.0/8", "eth0,ib0"});
  node.expect_replaced("OMPI_MCA_btl_tcp_if_include", {"192.168.0.0/16"}, "10.0.0.0/24");
}

TEST(Nccl, NamesArePrefixesWithoutAnEqualsSign) {
  TestNode node{Fabric::ib, 2};
  node.add_aside("mlx5_10", Fabric::roce, AsidePort::management);
  node.expect_kept("NCCL_IB_HCA", {"=mlx5_1", "mlx5_0", "^mlx5_10", "^=mlx5_10:1", "^mlx5"});
  node.expect_replaced("NCCL_IB_HCA", {"mlx5_1"}, "=mlx5_1:1");
  node.expect_replaced("NCCL_IB_HCA", {"^mlx5_0"}, "=mlx5_1:1");
  node.expect_replaced("NCCL_IB_HCA", {"", "=mlx5_0:2", "=^mlx5_10"}, "=mlx5_0:1,mlx5_1:1");
  EXPECT_EQ(node.value("NCCL_IB_HCA", {{"NCCL_IB_DISABLE", "1"}}), unset);
  node.expect_kept("NCCL_SOCKET_IFNAME", {"eth", "^docker,lo"});
  node.expect_replaced("NCCL_SOCKET_IFNAME", {"=eth", "ib"}, "=eth0");
}

TEST(Nccl, DoesNotSetUpOverADeadPortsInterface) {
  TestNode node{Fabric::ib, 2};
  node.inventory.ports[0].netdev = node.inventory.interfaces[1].name = "ib0";
  EXPECT_EQ(node.value("NCCL_SOCKET_IFNAME"), unset);
  EXPECT_EQ(node.leave_out("mlx5_0:1").value("NCCL_SOCKET_IFNAME"), "=eth0");
}

}  // namespace
}  // namespace fabric_check
