// One run of the prolog, the epilog, the health check or a test, on one node.
#pragma once

#include <memory>

#include "core/duties/own_node.hpp"
#include "core/duties/time_shares.hpp"
#include "core/policy/controller.hpp"

namespace fabric_check {

// A fault counts only if it is still there after this long.
inline constexpr std::chrono::seconds second_look_pause{1};

// Work that may be abandoned at a deadline must take its own copy of the Duty.
struct Duty {
  std::string node;
  std::optional<std::uint32_t> job;
  Config config;  // For a job, the settings of its partition.
  Time deadline;
  std::shared_ptr<Controller> controller;
  std::shared_ptr<OwnNode> own;
  bool is_test = false;
  bool is_sweep = false;  // A sweep also sets `is_test`.
  // The test helps to tell a node's fault from its switch's fault. Its two nodes are only witnesses.
  bool is_for_switch = false;
  bool is_roots_job = false;
  bool is_beside_job = false;  // As in Surroundings.

  // The time when that share of the timeout has passed, counted from now. Never later than the deadline.
  [[nodiscard]] Time limit(Share share) const {
    return std::min(deadline, controller->now() + share.of(config.timeout));
  }
  // All other work must end by this time, to leave time for writing the history and the stored result.
  [[nodiscard]] Time records_time() const { return deadline - records_share.of(config.timeout); }

  // `work` must return a Result. It may outlive this call, so it must own all the data that it uses.
  template <typename Work>
  auto ask_controller(Time by, Work work) const {
    using Answer = decltype(work());
    const auto answer = std::make_shared<Answer>();
    const bool answered = controller->run_until(by, [answer, work] { *answer = work(); });
    return answered ? *answer : Answer{tl::unexpected(std::string{"the controller does not answer"})};
  }
};

}  // namespace fabric_check
