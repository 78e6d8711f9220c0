#include "tests/simulator/node_machine.hpp"

#include <cstdlib>

#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/networks/job_network.hpp"

namespace fabric_check::simulator {
namespace {

// Its address is its speed, since a pair is as fast as its slower end.
class CableMeter : public Meter {
 public:
  explicit CableMeter(Measurement speed) : speed_(speed) {}
  [[nodiscard]] std::string address() const override { return std::to_string(speed_.gbps); }
  void start(const std::string& peer) override {
    speed_.gbps = std::min(speed_.gbps, std::strtod(peer.c_str(), nullptr));
  }
  std::optional<Measurement> result() override { return speed_; }

 private:
  Measurement speed_;
};

}  // namespace

const Cable& cable_of(const Node& node, const std::string& label) {
  std::size_t index = 0;
  while (node.profile.ports.at(index).label() != label) ++index;
  return node.cables[index];
}

Survey NodeMachine::survey(const Plan& plan) {
  world_.block(rank_, node_.survey_takes);
  const auto suffers = [&](int port, Ailment ailment) { return node_.suffers(port, ailment, now()); };
  for (int index = 0; index < std::ssize(node_.cables); ++index) {
    if (suffers(index, Ailment::unreadable)) return {.unread = "/sys/class/infiniband: Input/output error"};
  }
  Survey survey{
      .profile = node_.profile, .addresses = node_.addresses, .token = world_.random.bits(), .layout = node_.layout};
  survey.shared = plan.may_confirm() && node_.runs_another_job;
  survey.profile.ports.clear();
  std::vector<int> cables;
  for (int index = 0; index < std::ssize(node_.cables); ++index) {
    PortFacts facts = node_.profile.ports[index];
    const bool vanished = suffers(index, Ailment::vanished);
    if (vanished || suffers(index, Ailment::down)) facts.state = PortState::down;
    if (!vanished) cables.push_back(index);
    if (!vanished || facts.passed_before)
      (vanished ? survey.profile.missing : survey.profile.ports).push_back(std::move(facts));
  }
  survey.view = view_of(survey.profile, plan.choice, plan.benches_degraded);
  for (int place = 0; place < std::ssize(cables); ++place) {
    const PortView& facts = survey.view.ports[place];
    const std::optional<Bench> bench = bench_of(survey.view, facts, plan);
    if (!bench || !facts.unprobed.empty()) continue;
    auto port = switches_.open(rank_, cables[place], plan);
    CardPort card{place,           facts.fabric, facts.rate_gbps, node_.cables[cables[place]].subnet,
                  port->address(), facts.mtu,    facts.position,  *bench};
    survey.ports.push_back({std::move(card), std::move(port)});
  }
  return survey;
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
  Measurement speed = cable.speed;
  if (measurements_[label]++ < cable.busy_measurements) speed.gbps /= 10;
  return std::make_unique<CableMeter>(speed);
}

}  // namespace fabric_check::simulator
