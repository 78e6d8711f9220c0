#include "core/checks/check.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

TEST(Ports, FoundingReports) {
  const std::string data = SOURCE_DIR "/tests/data/";
  EXPECT_EQ(summary(inventory_of(data + "only-as-root-head")), "mlx4_0:1 ib down 70, mlx4_0:2 ib active 40");
  EXPECT_EQ(summary(inventory_of(data + "only-as-root-compute")), "mlx4_0:1 ib active 40, mlx4_0:2 ib down 10");
  EXPECT_EQ(summary(inventory_of(data + "wrong-port")), "mlx4_0:1 ib active 40, mlx4_0:2 roce active 40");
}

TEST(Ports, EveryFieldOfACardBehindASwitch) {
  const Tree tree;
  add_switched_card(tree);
  EXPECT_EQ(details(inventory_of(tree.root())),
            "ibp19s0:1 ib active 100\nformat 1\ninterface ib0 0 carrier \n  0 false\n"
            "infiniband LinkUp x4 mtu 0 lid 26 sm 1 [ib0] [mlx5_core] [BOARD_1] [28.39.1002] [/dev/infiniband/uverbs3] "
            "[0-15,32-47]\n0 infiniband fe80:0000:0000:0000:0002:c903:0000:0001 \n0 7fff\n2 8012\n"
            "0000:13:00.0 32 16 32 16\n0000:11:00.0 16 16 16 16\n");
}

TEST(Ports, FabricIsToldByDriverAndNodeTypeBeforeName) {
  struct Case {
    std::string device, driver, node_type, link_layer, fabric;
  };
  const std::vector<Case> cases{{"efa_0", "mlx5_core", "1: CA", "InfiniBand", "ib"},
                                {"mlx5_0", "hfi1", "1: CA", "InfiniBand", "opa"},
                                {"rdmap0s6", "efa", "", "Unknown", "efa"},
                                {"rdmap0s6", "", "7: unspecified", "Unknown", "efa"},
                                {"irdma0", "ice", "4: RNIC", "Ethernet", "iwarp"},
                                {"irdma0", "ice", "1: CA", "Ethernet", "roce"},
                                {"erdma_0", "erdma", "4: RNIC", "Ethernet", "iwarp"},
                                {"siw0", "", "", "Ethernet", "iwarp"},
                                {"hfi1_0", "", "", "InfiniBand", "opa"},
                                {"mlx5_bond_0", "", "", "Ethernet", "roce"},
                                {"a0", "enic", "6: usNIC UDP", "Ethernet", ""},
                                {"scif0", "", "4: RNIC", "Ethernet", ""},
                                {"a0", "", "2: switch", "InfiniBand", ""}};
  for (const Case& c : cases) {
    const Tree tree;
    tree.port(c.device, 1, c.link_layer);
    const std::string device = "sys/class/infiniband/" + c.device;
    if (!c.driver.empty()) tree.link(device + "/device/driver", "../drivers/" + c.driver);
    if (!c.node_type.empty()) tree.file(device + "/node_type", c.node_type);
    EXPECT_EQ(summary(inventory_of(tree.root())), c.fabric.empty() ? "" : c.device + ":1 " + c.fabric + " active 100");
  }
}

TEST(Ports, SoftwareDeviceIsNotItsCard) {
  const Tree tree;
  tree.port("fast", 1, "Ethernet");
  tree.link("sys/class/infiniband/fast/device/driver", "../e1000");
  tree.file("sys/class/infiniband/fast/parent", "eth1");
  const Port port = inventory_of(tree.root()).ports.at(0);
  EXPECT_EQ(port.driver, "rxe");
  EXPECT_EQ(port.netdev, "eth1");
}

TEST(Ports, MissingOrNonsenseValuesAreNotKnown) {
  const Tree tree;
  const std::string folder = tree.port("mlx5_10");
  tree.port("mlx5_2");
  tree.remove(folder + "/state");
  tree.files(folder, {{"rate", "inf Gb/sec (-4X)"}, {"phys_state", "4: ACTIVE"}});
  const Inventory inventory = inventory_of(tree.root());
  EXPECT_EQ(summary(inventory), "mlx5_2:1 ib active 100, mlx5_10:1 ib unknown 0");
  EXPECT_EQ(inventory.ports.at(1).lid, std::nullopt);
  EXPECT_EQ(inventory.ports.at(1).width, 0);
  EXPECT_EQ(inventory.ports.at(1).physical_state, "");
}

TEST(Ports, RoutableGidIsFoundBehindHolesAndForeignSlots) {
  const Tree tree;
  const std::string port = tree.port("mlx5_bond_0", 1, "Ethernet");
  for (int i = 0; i < 256; ++i)
    tree.file(fmt::format("{}/gids/{}", port, i), "0000:0000:0000:0000:0000:0000:0000:0000");
  const auto fill = [&](int index, const std::string& value, const std::string& type, const std::string& netdev) {
    const std::string slot = std::to_string(index);
    tree.files(port, {{"gids/" + slot, value}, {"gid_attrs/types/" + slot, type}, {"gid_attrs/ndevs/" + slot, netdev}});
  };
  fill(0, "fe80:0000:0000:0000:0000:0000:0000:0001", "IB/RoCE v1", "bond0");
  fill(1, "fe80:0000:0000:0000:0000:0000:0000:0001", "RoCE v2", "bond0");
  tree.file(port + "/gids/3", "0000:0000:0000:0000:0000:ffff:0a00:0009");
  fill(90, "fd00:0000:0000:0000:0000:0000:0000:0001", "RoCE v2", "bond0.7");
  fill(99, "0000:0000:0000:0000:0000:ffff:0a00:0001", "RoCE v2", "bond0.7");
  Recording recording;
  const Port read = read_inventory(tree.root(), {}, &recording).value().ports.at(0);
  std::string kinds;
  for (const Gid& gid : read.gids) kinds += fmt::format("{} {};", gid.index, name_of(gid.kind));
  EXPECT_EQ(kinds, "0 roce-v1;1 roce-v2-link-local;90 roce-v2-ipv6;99 roce-v2-ipv4;");
  EXPECT_EQ(read.netdev, "bond0.7");
  EXPECT_TRUE(recording.entries.contains(port + "/gids/100"));
  EXPECT_FALSE(recording.entries.contains(port + "/gids/130"));
}

TEST(Ports, EachPortGetsItsOwnInterfaceAndPrefersOneWithAnAddress) {
  const Tree tree;
  tree.port("mlx4_0", 1);
  tree.port("mlx4_0", 2);
  tree.files("sys/class/infiniband/mlx4_0/device/net",
             {{"ib0/dev_id", "0x0"}, {"ib1/dev_id", "0x1"}, {"ib1.8012/dev_port", "1"}, {"eth0/type", "1"}});
  tree.file(manifest_file, "format 1\ninterface ib1.8012 2044 carrier 10.0.0.1/24");
  const Inventory inventory = inventory_of(tree.root());
  EXPECT_EQ(inventory.ports.at(0).netdev, "ib0");
  EXPECT_EQ(inventory.ports.at(1).netdev, "ib1.8012");
}

TEST(Ports, SlingshotInBothLayouts) {
  const Tree tree;
  tree.files("sys/class/cxi", {{"cxi0/device/port/link", "up"},
                               {"cxi0/device/port/speed", "BS_200G"},
                               {"cxi0/device/net/hsn0/type", "1"},
                               {"cxi1/device/port/0/link/state", "up"},
                               {"cxi1/device/port/0/link/speed", "ck400G"},
                               {"cxi2/device/port/link", "starting"}});
  const Inventory inventory = inventory_of(tree.root());
  EXPECT_EQ(summary(inventory), "cxi0:1 cxi active 200, cxi1:1 cxi active 400, cxi2:1 cxi down 0");
  EXPECT_EQ(inventory.ports.at(0).netdev, "hsn0");
  EXPECT_EQ(inventory.ports.at(0).device_file, "/dev/cxi0");
}

TEST(Ports, TooManyAreRefused) {
  const Tree tree;
  for (int i = 1; i <= 255; ++i) tree.directory(fmt::format("sys/class/infiniband/a/ports/{}", i));
  for (const char* name : {"b", "c", "d"}) tree.link(std::string{"sys/class/infiniband/"} + name, "a");
  EXPECT_EQ(inventory_of(tree.root()).ports.size(), 1020U);
  tree.link("sys/class/infiniband/e", "a");
  EXPECT_NE(read_inventory(tree.root()).error().find("limit of 1024 ports"), std::string::npos);
}

void expect_quiet(const Inventory& inventory) {
  std::vector<std::string> labels;
  for (const Port& port : inventory.ports) labels.push_back(port.label());
  for (const Finding& found : judge_host(inventory, labels)) EXPECT_EQ(found.severity, Severity::note) << found.message;
}

TEST(Ports, AHealthyHostRaisesNoWarning) { expect_quiet(inventory_of(SOURCE_DIR "/tests/data/wrong-port")); }

TEST_F(Corpus, ItsMachinesAreReadAndRaiseNoWarning) {
  std::string h100;
  for (const int i : {0, 1, 4, 5, 6, 7, 8, 9}) h100 += fmt::format("mlx5_{}:1 ib active 400, ", i);
  const std::string mlx4 = "mlx4_0:1 ib active 40, mlx4_0:2 ib active 40";
  const Tree::Files expected{{"gpud-h100", h100 + "mlx5_bond_0:1 roce active 200"},
                             {"hwloc-mlx4-scif", "mlx4_0:1 ib active 56"},
                             {"hwloc-qib", "qib0:1 ib active 40"},
                             {"node-exporter", "i40iw0:1 iwarp active 10, " + mlx4},
                             {"procfs", "hfi1_0:1 opa active 100, " + mlx4 + ", mlx5_0:1 ib active 25"}};
  for (const auto& [name, ports] : expected) {
    const std::string archive = fmt::format("{}/sysfs/{}.tar.gz", corpus_folder, name);

    const Tree tree;
    unpack(archive, tree);
    const Inventory inventory = inventory_of(tree.path(name));
    EXPECT_EQ(summary(inventory), ports);
    expect_quiet(inventory);
  }
}

TEST(Ports, AnEthernetPortHasItsInterfacesRateIfThatIsHigher) {
  const auto rate_with = [](const std::string& megabits, int devices) {
    const Tree tree;
    for (int device = 0; device < devices; ++device) {
      tree.files(tree.port(fmt::format("mlx5_{}", device), 1, "Ethernet"),
                 {{"gids/0", "fe80::1"}, {"gid_attrs/types/0", "RoCE v2"}, {"gid_attrs/ndevs/0", "bond0"}});
    }
    tree.file("sys/class/net/bond0/speed", megabits);
    return inventory_of(tree.root()).ports.at(0).rate_gbps;
  };
  EXPECT_EQ(rate_with("200000", 1), 200);
  EXPECT_EQ(rate_with("1600000", 1), 1600);
  EXPECT_EQ(rate_with("-1", 1), 100);
  EXPECT_EQ(rate_with("200000", 2), 100);
}

TEST(Ports, AModelIsNeverTheNameOfAHost) {
  const Tree tree;
  tree.port("ionic_0", 1, "Ethernet");
  const std::string device = "sys/class/infiniband/ionic_0";
  const auto model = [&] { return inventory_of(tree.root()).ports.at(0).model; };
  tree.files(device, {{"hca_type", "Pollara"}, {"node_desc", "n1 ionic_0"}});
  EXPECT_EQ(model(), "Pollara");
  tree.file(device + "/hca_type", "n1 ionic_0");
  EXPECT_EQ(model(), "");
  tree.files("sys/devices/0000:08:00.0", {{"vendor", "0x1dd8"}, {"device", "0x1002"}});
  tree.link(device + "/device", "/sys/devices/0000:08:00.0");
  EXPECT_EQ(model(), "1dd8:1002");
}

TEST(Ports, TwoDevicesOnOneCableAreWarnedOfIfOneHasNoAddress) {
  const auto findings = [](const std::string& second_gid, const std::string& second_connector) {
    const Tree tree;
    for (const auto& [name, gid, connector] :
         {std::tuple<std::string, std::string, std::string>{"a", "::ffff:10.1.0.5", "p1"},
          {"b", second_gid, second_connector}}) {
      tree.files(tree.port(name, 1, "Ethernet"),
                 {{"gids/0", gid}, {"gid_attrs/types/0", "RoCE v2"}, {"gid_attrs/ndevs/0", "net_" + name}});
      tree.file("sys/class/infiniband/" + name + "/sys_image_guid", "0200:0000:0000:0001");
      tree.file("sys/class/net/net_" + name + "/phys_port_name", connector);
    }
    std::string codes;
    for (const Finding& finding : judge_host(inventory_of(tree.root()), {"a:1"}))
      codes += finding.code + " " + finding.port;
    return codes;
  };
  EXPECT_EQ(findings("fe80::2", "p1"), "half-port-unaddressed b:1");
  EXPECT_EQ(findings("fe80::2", "p0"), "");
  EXPECT_EQ(findings("::ffff:10.2.0.5", "p1"), "");
}

}  // namespace
}  // namespace fabric_check
