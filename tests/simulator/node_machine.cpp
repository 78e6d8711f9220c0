#include "tests/simulator/node_machine.hpp"

#include <sstream>

#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/networks/job_network.hpp"

namespace fabric_check::simulator {
namespace {

// Its address is its cable's figures, since a pair is as good as its worse end.
class CableMeter : public Meter {
 public:
  CableMeter(const Cable& cable, double gbps) : cable_(cable), gbps_(gbps) {}

  [[nodiscard]] std::string address() const override {
    return std::to_string(gbps_) + " " + std::to_string(cable_.speed.lost_flows) + " " +
           std::to_string(cable_.speed.lost_datagrams);
  }

  void start(const std::string& peer, Turn turn) override {
    result_ = {.gbps = cable_.card_gbps, .is_steady = true};
    if (turn == Turn::alone) return;
    Measurement theirs;
    std::istringstream{peer} >> theirs.gbps >> theirs.lost_flows >> theirs.lost_datagrams;
    result_ = {cable_.speed.latency_us,
               std::min(gbps_, theirs.gbps),
               true,
               32,
               std::max(cable_.speed.lost_flows, theirs.lost_flows),
               1024,
               cable_.speed.lost_datagrams + theirs.lost_datagrams};
  }

  std::optional<Measurement> result() override { return result_; }

 private:
  const Cable& cable_;
  double gbps_;
  Measurement result_;
};

}  // namespace

const Cable& cable_of(const Node& node, const std::string& label) {
  std::size_t index = 0;
  while (node.profile.ports.at(index).label() != label) ++index;
  return node.cables[index];
}

Inspection NodeMachine::inspect(const Plan& plan) {
  world_.block(rank_, node_.inspection_takes);
  const auto suffers = [&](int port, Ailment ailment) { return node_.suffers(port, ailment, now()); };
  for (int index = 0; index < std::ssize(node_.cables); ++index) {
    if (suffers(index, Ailment::unreadable)) return {.unread = "/sys/class/infiniband: Input/output error"};
  }
  Inspection inspection{
      .profile = node_.profile, .addresses = node_.addresses, .token = world_.random.bits(), .layout = node_.layout};
  inspection.shared = plan.may_confirm() && node_.runs_another_job;
  inspection.profile.ports.clear();
  std::vector<int> cables;
  for (int index = 0; index < std::ssize(node_.cables); ++index) {
    PortFacts facts = node_.profile.ports[index];
    const bool vanished = suffers(index, Ailment::vanished);
    if (vanished || suffers(index, Ailment::down)) facts.state = PortState::down;
    if (!vanished) cables.push_back(index);
    if (!vanished || facts.passed_before)
      (vanished ? inspection.profile.missing : inspection.profile.ports).push_back(std::move(facts));
  }
  inspection.view = view_of(inspection.profile, plan.choice, plan.benches_degraded);
  for (int place = 0; place < std::ssize(cables); ++place) {
    const PortView& facts = inspection.view.ports[place];
    const std::optional<Bench> bench = bench_of(inspection.view, facts, plan);
    if (!bench || !facts.unprobed.empty()) continue;
    auto port = switches_.open(rank_, cables[place], plan);
    CardPort card{place,           facts.fabric, facts.rate_gbps, node_.cables[cables[place]].subnet,
                  port->address(), facts.mtu,    facts.position,  *bench};
    inspection.ports.push_back({std::move(card), std::move(port)});
  }
  return inspection;
}

Settlement NodeMachine::settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) {
  const NodeView profile = view_of(node_.profile, choice);
  Settlement settlement = plain_settlement(profile, choice, usable.value_or(ready_ports(profile, choice.fabric)));
  const bool other_ports = choice.ports_left_out && choice.fabric != Fabric::tcp;
  if (other_ports || choice.pkey || !choice.network.empty()) {
    settlement.changes.push_back({.name = "DEVICES", .value = join(settlement.usable, ",")});
  }
  return settlement;
}

std::unique_ptr<Meter> NodeMachine::open_meter(const std::string& label, const Choice& /*choice*/) {
  const Cable& cable = cable_of(node_, label);
  const bool is_busy = measurements_[label]++ < cable.busy_measurements;
  return std::make_unique<CableMeter>(cable, std::min(cable.speed.gbps, cable.card_gbps) / (is_busy ? 10 : 1));
}

std::vector<PortDetail> NodeMachine::describe(const Choice& choice) {
  std::vector<PortDetail> details;
  for (const PortView& port : view_of(node_.profile, choice).ports) {
    if (port.counts_for(choice.fabric))
      details.push_back({.label = port.label(),
                         .rail = port.position,
                         .model = port.model,
                         .rate_gbps = port.rate_gbps,
                         .firmware = port.firmware});
  }
  return details;
}

}  // namespace fabric_check::simulator
