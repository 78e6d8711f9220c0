// One node's part in a check. This state machine blocks only in calls to its Machine and its hooks.
//
// The first node leads, or the second node if the first is silent. Each node follows only the first leader that reaches
// it. A leader decides only if more than half of the nodes follow it, and the first node wins a tie. So there are never
// two verdicts.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/decide/diagnosis.hpp"
#include "core/exchange/broadcast.hpp"
#include "core/exchange/gather.hpp"
#include "core/exchange/probing/prober.hpp"
#include "core/exchange/rails.hpp"

namespace fabric_check {

// Called on the leader only.
struct LeaderHooks {
  std::function<void(const Plan&)> round_begins = [](const Plan& /*plan*/) {};
  // Acts on a decided verdict, and returns the verdict to send to the other nodes. The hook must return by the given
  // time, or the other nodes get no verdict.
  std::function<Verdict(const Verdict&, const std::vector<Round>&, Time)> enact =
      [](const Verdict& verdict, const std::vector<Round>& /*rounds*/, Time /*by*/) { return verdict; };
};

class Participant {
 public:
  Participant(const Job& job, int rank, Machine& machine, Channel& channel, Timing timing, Time started,
              LeaderHooks hooks = {});

  // Does the work that is due, and returns when to call again. Call sooner if one of fds() becomes readable.
  Time step();
  [[nodiscard]] std::vector<int> fds() const;

  // Null until the verdict is known. After that, keep calling step() until done(), so that the verdict is passed on.
  [[nodiscard]] const Verdict* verdict() const;
  // The verdict with this node's full settlement in it. Call only when verdict() is not null.
  [[nodiscard]] Verdict own_verdict() const;
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] bool leads() const { return leader_ == rank_; }
  // True if other nodes went ahead without this node, and reached no verdict that includes it.
  [[nodiscard]] bool came_late() const { return came_late_ && (!verdict()->decider || verdict()->silent.has(rank_)); }
  // True if some node may not have received the verdict.
  [[nodiscard]] bool left_some_out() const;

 private:
  bool take_events();  // Returns false if events may still be waiting.
  void take(const SharedMessage& message);
  void take_start(const Message& start);
  void take_verdict(const SharedMessage& message);
  void take_farewell(const Message& farewell);
  void lead(const Plan& plan);
  void begin_round(const Message& order, Time cutoff);
  std::vector<int> settle(const Message& order);
  void send_cards();
  Time advance_round();
  void end_round();
  bool schedule(const NextRound& next);  // Returns false if no time is left for the round.
  void announce(const Verdict& verdict);
  [[nodiscard]] Time now() const { return machine_.now(); }
  // No round may begin after the deadline, because opening the ports can take seconds.
  [[nodiscard]] bool is_late() const { return now() >= deadline_; }
  [[nodiscard]] Rails rails_now() const;
  [[nodiscard]] Summary own_summary() const;
  [[nodiscard]] Message header(MessageKind kind) const;

  Job job_;
  int rank_;
  Machine& machine_;
  Channel& channel_;
  Timing timing_;
  Time started_;
  Time deadline_;
  Time decides_by_;
  Time waits_until_;
  Time first_deadline_ = Time::max();  // The earliest time at which a follower of this node gives up.
  LeaderHooks hooks_;
  Outbox outbox_;

  std::optional<int> leader_;
  int round_ = -1;
  std::optional<Gather> gather_;
  std::optional<Prober> prober_;
  Summary unprobed_summary_;  // This node's results in a round that does not probe.
  bool reported_ = false;
  std::map<int, SharedMessage> early_cards_;  // Cards that arrived before their round's start, by sender.
  std::map<int, Rails> rails_;                // By round.
  Settlement settlement_;

  bool has_followers_ = false;
  std::vector<Round> rounds_;
  std::optional<std::pair<Time, Plan>> next_round_;

  std::optional<Broadcast> broadcast_;
  std::optional<Verdict> fallback_;
  bool came_late_ = false;
  bool done_ = false;
};

}  // namespace fabric_check
