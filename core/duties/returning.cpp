#include "core/duties/returning.hpp"

#include "core/duties/recording.hpp"
#include "core/policy/drains/resuming.hpp"
#include "core/policy/testing/node_tests.hpp"
#include "core/report/text.hpp"

namespace fabric_check {
namespace {

// Returns nothing if no test can run here. The next job then serves as the test.
std::optional<Outcome> test_own_node(const Duty& duty, Time deadline) {
  Controller& controller = *duty.controller;
  if (!controller.may_test()) return std::nullopt;
  // slurmd runs the health check as it starts, before it can start a test's task.
  if (!duty.own->slurmd_answers(duty.limit(comment_share))) {
    duty.own->log("did not test " + duty.node + ": its slurmd does not answer yet");
    return Outcome::unknown;
  }
  const Result<ClusterView> cluster = view_cluster(controller);
  if (!cluster || cluster->find(duty.node) == nullptr) return Outcome::unknown;
  if (cluster->partners_for({duty.node}, {}).empty()) return std::nullopt;
  const auto check = [&](const Hosts& hosts) {
    return controller.now() < deadline ? controller.test(hosts, Reserve::yes, deadline) : Verdict{};
  };
  const TestResults results = test_nodes(*cluster, {duty.node}, {duty.config, 1, check});
  const std::string cause = first_cause(results.verdict, results.hosts);
  duty.own->log("tested " + duty.node + ": " + std::string{name_of(results.verdict.outcome)} +
                (cause.empty() ? "" : "; " + cause));
  return results.got_no_adapter ? std::nullopt : std::optional{results.verdict.outcome};
}

bool passes_test(const Duty& duty, Time deadline) {
  const std::optional<Outcome> outcome = test_own_node(duty, deadline);
  if (!outcome || *outcome < Outcome::unknown) return true;
  duty.own->update_history([&](History history) {
    if (history.drain) history.drain = after_test(*history.drain, *outcome, duty.own->wall_clock());
    return history;
  });
  return false;
}

// An administrator or Slurm may change the node at any time, so call this again after any slow step.
Result<PoolNode> load_if_ours_to_resume(const Duty& duty) {
  return duty.controller->load_node(duty.node).and_then([](const PoolNode& node) -> Result<PoolNode> {
    if (const auto objection = objection_to_resume(node)) return tl::unexpected(*objection);
    return node;
  });
}

// Returns false if the node stays drained because its test has not passed, or because the mode is "observe".
Result<bool> try_to_resume(const Duty& duty, ResumeStep step, Time deadline) {
  Result<PoolNode> node = load_if_ours_to_resume(duty);
  if (!node) return tl::unexpected(node.error());
  if (duty.config.mode == Mode::observe) {
    duty.own->log("would resume " + duty.node);
    return false;
  }
  // A job that still runs there would leave a test unknown.
  if (step == ResumeStep::test && duty.controller->may_test() && node->busy) return false;
  if (step == ResumeStep::test && !passes_test(duty, deadline)) return false;
  if (!duty.config.resume_check.empty()) {
    if (const Result<> passed = duty.own->run_resume_check(deadline); !passed)
      return tl::unexpected("resume_check: " + passed.error());
  }
  if (step == ResumeStep::test || !duty.config.resume_check.empty()) node = load_if_ours_to_resume(duty);
  return node.and_then([&](const PoolNode& ours) { return resume_and_notify(ours, *duty.controller); }).map([&] {
    duty.own->log("resumed " + duty.node + ", which was drained for: " + node->reason);
    duty.own->update_history([](History history) {
      history.drain.reset();
      return history;
    });
    return true;
  });
}

}  // namespace

void resume_if_due(const Duty& duty, const History& history) {
  const ResumeStep step = next_resume_step(history, duty.config, duty.own->wall_clock());
  if (step == ResumeStep::wait) return;
  const Time tests_end = duty.records_time() - comment_share.of(duty.config.timeout);
  const Result<bool> resumed =
      duty.ask_controller(duty.records_time(), [=] { return try_to_resume(duty, step, tests_end); });
  if (!resumed) duty.own->log("did not resume " + duty.node + ": " + resumed.error());
  if (resumed.value_or(false)) sync_with_slurm(duty, history);
}

Result<ClusterView> view_cluster(Controller& controller) {
  return controller.load_pool().and_then([&](std::vector<PoolNode> pool) {
    return controller.partitions("").map([&](const std::map<std::string, Hosts>& partitions) {
      return ClusterView{std::move(pool), partitions, controller.switch_tree()};
    });
  });
}

}  // namespace fabric_check
