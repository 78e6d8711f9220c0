// How the check's one timeout is divided among the rounds.
#pragma once

#include "core/base/system/clock.hpp"
#include "core/model/round.hpp"

namespace fabric_check {

struct Timing {
  Duration timeout{};
  Duration second_look_pause{};  // The pause before a round that checks a fault for the second time.
  // The node suspects a fault of its own, and needs time to act on it if too few other nodes join.
  bool may_judge_itself = false;

  // When the node stops waiting for a leader or for late nodes.
  [[nodiscard]] Time end_of_waiting(Time started, Time deadline) const {
    return may_judge_itself ? started + Share{60}.of(timeout) : deadline;
  }

  // How often a node repeats unanswered messages and reports its progress to its parent.
  [[nodiscard]] Duration heartbeat() const { return Share{4}.of(timeout); }
  // A child that is silent for this long is bypassed.
  [[nodiscard]] Duration patience() const { return Share{12.5}.of(timeout); }
  // Each level of the tree reports this much earlier than the level above.
  [[nodiscard]] Duration hop() const { return Share{0.5}.of(timeout); }
  // The second node leads if it has heard nothing from the first node for this long.
  [[nodiscard]] Duration takeover() const { return Share{25}.of(timeout); }

  // After this long, the nodes that have answered go ahead. The wait for late nodes comes afterwards.
  [[nodiscard]] Duration first_round() const { return Share{40}.of(timeout); }
  [[nodiscard]] Duration later_round() const { return Share{30}.of(timeout); }
  // No round that probes begins with less time left than this.
  [[nodiscard]] Duration least_round() const { return Share{5}.of(timeout); }
  // A round needs this long to wait out lost pings.
  [[nodiscard]] Duration lossy_round() const { return Share{15}.of(timeout); }

  // Time kept back from the rounds for draining, requeueing and the broadcast.
  [[nodiscard]] Duration reserve() const { return Share{15}.of(timeout); }
  // The last part of the reserve, which only the broadcast may use.
  [[nodiscard]] Duration delivery() const { return Share{5}.of(timeout); }

  // The part of the reserve that is left after the wait for late nodes: enough to settle, or to requeue the job.
  [[nodiscard]] Duration reserve_after_waiting() const { return Share{8.5}.of(timeout); }

  [[nodiscard]] Duration reserve_after(const Plan& plan) const {
    if (plan.purpose == Purpose::settle) return delivery();
    return plan.awaits_late ? reserve_after_waiting() : reserve();
  }
  [[nodiscard]] Duration least_for(const Plan& plan) const {
    return plan.purpose == Purpose::settle ? 2 * hop() : least_round();
  }
  [[nodiscard]] Duration whole_round(const Plan& plan) const {
    return plan.measures() ? full_round_time : lossy_round();
  }

  [[nodiscard]] Duration round_limit(const Plan& plan, int number, int leader) const {
    // The deadline allows only one `full_round_time` for each round. Few rounds are slow, so any one may take two.
    if (plan.measures() || plan.purpose == Purpose::describe) return 2 * full_round_time;
    if (plan.awaits_late) return timeout;
    return number == 0 && leader == 0 ? first_round() : later_round();
  }
};

}  // namespace fabric_check
