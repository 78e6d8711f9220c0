// How one deadline is shared out among the rounds.
#pragma once

#include "core/base/system/clock.hpp"
#include "core/model/round.hpp"

namespace fabric_check {

struct Timing {
  Duration timeout{};
  Duration second_look_pause{};   // Between two looks at the same trouble.
  bool may_judge_itself = false;  // The node suspects itself, and needs time to act on that if too few others come.

  // The node waits no longer for a leader, or for late nodes.
  [[nodiscard]] Time end_of_waiting(Time started, Time deadline) const {
    return may_judge_itself ? started + Share{60}.of(timeout) : deadline;
  }

  // A node repeats what has had no answer, and tells its parent how far it has got.
  [[nodiscard]] Duration heartbeat() const { return Share{4}.of(timeout); }
  // After this long a silent child is bypassed.
  [[nodiscard]] Duration patience() const { return Share{12.5}.of(timeout); }
  // Each level of the tree reports this much before the one above.
  [[nodiscard]] Duration hop() const { return Share{0.5}.of(timeout); }
  // The second node leads if it has heard nothing from the first by then.
  [[nodiscard]] Duration takeover() const { return Share{25}.of(timeout); }

  // After this long the nodes that are there go ahead, and wait for the others afterwards.
  [[nodiscard]] Duration first_round() const { return Share{40}.of(timeout); }
  [[nodiscard]] Duration later_round() const { return Share{30}.of(timeout); }
  // With less than this left, no round begins.
  [[nodiscard]] Duration least_round() const { return Share{5}.of(timeout); }
  // Enough to wait out lost pings.
  [[nodiscard]] Duration lossy_round() const { return Share{15}.of(timeout); }

  // Kept for draining, requeueing and the broadcast.
  [[nodiscard]] Duration reserve() const { return Share{15}.of(timeout); }
  // The end of the reserve, which nothing may take from the broadcast.
  [[nodiscard]] Duration delivery() const { return Share{5}.of(timeout); }

  // What the wait for late nodes leaves of the reserve: enough to settle, or to requeue the job.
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
    // Few rounds take long, so the deadline has half of this for each.
    if (plan.measures() || plan.purpose == Purpose::describe) return 2 * full_round_time;
    if (plan.awaits_late) return timeout;
    return number == 0 && leader == 0 ? first_round() : later_round();
  }
};

}  // namespace fabric_check
