#include "core/policy/drains/resuming.hpp"

#include "core/decide/ruling.hpp"

namespace fabric_check {
namespace {

constexpr int max_probation_doublings = 10;
// If srun cannot reach a node outside a job, no test ever gives a result. After this long the node is resumed, and the
// next job serves as the test.
constexpr std::int64_t longest_unknown_tests_seconds = 3600;

bool has_fault_where(const History& history, const auto& holds) {
  return std::ranges::any_of(history.ports, [&](const PortRecord& port) {
    return std::ranges::any_of(port.faults, [&](const OpenFault& fault) { return holds(port, fault); });
  });
}

}  // namespace

bool passes_own_check(const Verdict& verdict, const Profile& node, const History& history, const Policy& policy) {
  // Look at the open faults too. A node's own check may overlook a missing port that only its peers, or a history that
  // is now lost, knew about.
  const auto is_still_there = [&](const PortRecord& record, const OpenFault& fault) {
    if (fault.excuse) return false;
    if (fault.loss != Loss::rail) return !takes_peers_to_see(fault.code);
    const PortFacts* port = port_named(node, record.label);
    return site_drains_for(policy, fault.code, fault.loss) && (record.gone || port == nullptr || !port->active());
  };
  return verdict.verified() && unfit_nodes(verdict.sightings, policy).empty() &&
         !has_fault_where(history, is_still_there);
}

ResumeStep next_resume_step(const History& history, const Config& config, std::int64_t now) {
  const OwnDrain& drain = history.drain.value();
  if (!takes_peers_to_see(drain.code)) return drain.passes >= passes_to_resume ? ResumeStep::resume : ResumeStep::wait;

  const std::int64_t probation = config.probation.count();
  const int doublings = std::clamp(history.probations - 1, 0, max_probation_doublings);
  if (drain.passes == 0 || now - std::max(drain.since, drain.failed_test) < probation << doublings)
    return ResumeStep::wait;
  const auto awaits_traffic = [&](const PortRecord& /*port*/, const OpenFault& fault) {
    return fault.code == drain.code;
  };
  const bool cannot_be_tested = drain.last_unknown_test - drain.first_unknown_test >= longest_unknown_tests_seconds;
  if (!has_fault_where(history, awaits_traffic) || cannot_be_tested) return ResumeStep::resume;
  return now - drain.last_unknown_test < probation ? ResumeStep::wait : ResumeStep::test;
}

OwnDrain after_test(OwnDrain drain, Outcome outcome, std::int64_t now) {
  if (outcome == Outcome::failed) return {drain.code, drain.port, drain.since, drain.passes, now};
  if (drain.first_unknown_test == 0) drain.first_unknown_test = now;
  drain.last_unknown_test = now;
  return drain;
}

std::optional<std::string> objection_to_resume(const PoolNode& node) {
  if (!node.drained_by_us()) return "fabric-check did not drain it";
  if (node.condemned) return "it is also to be rebooted or powered down, or is marked as failing";
  if (node.down && node.absent) return "it is down, and does not respond";
  return std::nullopt;
}

Result<> resume_and_notify(const PoolNode& node, Controller& controller) {
  return controller.resume_node(node).map([&] {
    controller.notify({NoticeKind::resume, node.name, std::string{node.our_check()->code}, node.our_port(),
                       "it was drained for: " + node.reason});
  });
}

}  // namespace fabric_check
