#include "core/checks/check.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

class HostChecks : public testing::Test {
 protected:
  HostChecks() {
    for (const std::string number : {"0", "1"}) {
      host.ports.push_back({.device = "mlx5_" + number,
                            .fabric = Fabric::roce,
                            .state = PortState::active,
                            .rate_gbps = 200,
                            .netdev = "eth" + number,
                            .driver = "mlx5_core",
                            .pcie = {{"0000:13:00.0", 16, 16, 16, 16}}});
      host.interfaces.push_back({.name = "eth" + number, .addresses = {"10.0." + number + ".1/24"}});
    }
  }

  std::string judged(const std::vector<std::string>& used = {"mlx5_0:1", "mlx5_1:1"}) {
    std::vector<std::string> texts;
    for (const Finding& found : judge_host(host, used)) {
      EXPECT_FALSE(found.message.empty() || found.observed.empty() || found.expected.empty() || found.remedy.empty());
      texts.push_back(fmt::format("{} {}", found.code, name_of(found.severity)));
    }
    return join(texts, ", ");
  }

  Inventory host;
};

TEST_F(HostChecks, HealthyHostGivesNothing) { EXPECT_EQ(judged(), ""); }

TEST_F(HostChecks, DegradedPcieWarnsOnlyWhereItLimitsAUsedPort) {
  host.ports[0].pcie.push_back({"0000:11:00.0", 16, 8, 16, 16});
  EXPECT_EQ(judged(), "pcie-degraded warning");
  EXPECT_EQ(judge_host(host, {"mlx5_0:1"}).at(0).observed, "16 GT/s x8");
  EXPECT_EQ(judged({"mlx5_1:1"}), "");
  host.ports[0].rate_gbps = 100;
  EXPECT_EQ(judged(), "pcie-degraded note");
  host.ports[0].pcie = {{"0000:13:00.0", 2.5, 1, 0, 0}};
  EXPECT_EQ(judged(), "");
}

TEST_F(HostChecks, FasterCardInASlowerSlotIsFine) {
  const Tree tree;
  const std::string card = add_switched_card(tree);
  tree.file("sys/class/infiniband/ibp19s0/ports/1/pkeys/0", "0xffff");
  tree.files(card, {{"current_link_speed", "16.0 GT/s PCIe"}, {"../max_link_speed", "16.0 GT/s PCIe"}});
  host = inventory_of(tree.root());
  EXPECT_EQ(judged({"ibp19s0:1"}), "");
  tree.file(card + "/current_link_speed", "2.5 GT/s PCIe");
  host = inventory_of(tree.root());
  EXPECT_EQ(judged({"ibp19s0:1"}), "pcie-degraded warning");
}

TEST_F(HostChecks, CardWithoutDevice) {
  host.driverless_cards = {"0000:40:00.0"};
  EXPECT_EQ(judged(), "card-without-device note");
  host.ports.clear();
  EXPECT_EQ(judged(), "card-without-device warning");
}

TEST_F(HostChecks, RenamedOmniPathDevice) {
  host.ports = {{.device = "hfi1_0", .driver = "hfi1"}, {.device = "opap129s0", .driver = "hfi1"}};
  EXPECT_EQ(judged({"hfi1_0:1"}), "");
  EXPECT_EQ(judged({"opap129s0:1"}), "device-renamed warning");
}

TEST_F(HostChecks, SharedSubnetWarnsOnlyForRailsThatNeedArp) {
  host.interfaces[1].addresses = {"10.0.0.2/24"};
  EXPECT_EQ(judged(), "shared-subnet warning");
  EXPECT_EQ(judged({"mlx5_0:1"}), "shared-subnet note");
  host.ports[0].fabric = host.ports[1].fabric = Fabric::ib;
  EXPECT_EQ(judged(), "shared-subnet note");
  host.arp_ignore = 1;
  EXPECT_EQ(judged(), "");
}

TEST_F(HostChecks, ContainerBridge) {
  host.interfaces.push_back({.name = "docker0", .addresses = {"172.17.0.1/16"}, .host_local = true});
  EXPECT_EQ(judged(), "container-bridge note");
}

TEST_F(HostChecks, PtraceScope) {
  for (const auto& [scope, expected] :
       {std::pair{"0", ""}, {"1", "ptrace-restricted note"}, {"3", "ptrace-restricted warning"}}) {
    host.files["proc/sys/kernel/yama/ptrace_scope"] = scope;
    EXPECT_EQ(judged(), expected);
  }
}

TEST_F(HostChecks, GpuDirectMattersOnlyWithAFabric) {
  host.gpus_lack_direct_rdma = true;
  EXPECT_EQ(judged(), "gpudirect-missing note");
  EXPECT_EQ(judged({}), "");
}

TEST_F(HostChecks, ACounterAtItsCeilingIsNoted) {
  host.ports[0].fabric = Fabric::ib;
  const auto findings = [&](const std::string& counter, std::uint64_t value) {
    return judge_host(host, {"mlx5_0:1"}, {.ports = {{"mlx5_0:1", {{counter, value}}}}});
  };
  EXPECT_EQ(findings("symbol_error", 65535).at(0).code, "counter-full");
  EXPECT_EQ(findings("local_link_integrity_errors", 15).at(0).severity, Severity::note);
  EXPECT_TRUE(findings("symbol_error", 255).empty());
}

}  // namespace
}  // namespace fabric_check
