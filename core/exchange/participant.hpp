// One node's part in a check, as a state machine that waits for nothing but its Machine and its hooks.
//
// The first node leads, or the second if the first stays silent. A node follows the first leader that reaches it and
// no other, and a leader decides only with half of the nodes behind it, so there are never two verdicts.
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
  // Acts on a decided verdict, and gives what the other nodes are to get. It must return by that time, or none will.
  std::function<Verdict(const Verdict&, const std::vector<Round>&, Time)> enact =
      [](const Verdict& verdict, const std::vector<Round>& /*rounds*/, Time /*by*/) { return verdict; };
};

class Participant {
 public:
  Participant(const Job& job, int rank, Machine& machine, Channel& channel, Timing timing, Time started,
              LeaderHooks hooks = {});

  // Does what is due, and tells when to call again unless one of fds() is readable sooner.
  Time step();
  [[nodiscard]] std::vector<int> fds() const;

  // Null until it is known. The node then goes on until it has passed it on.
  [[nodiscard]] const Verdict* verdict() const;
  // The same, once it is known, with all of this node's own settlement.
  [[nodiscard]] Verdict own_verdict() const;
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] bool leads() const { return leader_ == rank_; }
  // Other nodes have gone ahead without this one, and it is in no verdict of theirs.
  [[nodiscard]] bool came_late() const { return came_late_ && (!verdict()->decider || verdict()->silent.has(rank_)); }
  // Some node does not have the verdict.
  [[nodiscard]] bool left_some_out() const;

 private:
  bool take_events();  // False if some may be left.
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
  bool schedule(const NextRound& next);  // False if there is no time for it.
  void announce(const Verdict& verdict);
  [[nodiscard]] Time now() const { return machine_.now(); }
  // No round may begin then: opening the ports can take seconds.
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
  Time first_deadline_ = Time::max();  // Of the nodes that follow this one.
  LeaderHooks hooks_;
  Outbox outbox_;

  std::optional<int> leader_;
  int round_ = -1;
  std::optional<Gather> gather_;
  std::optional<Prober> prober_;
  Summary unprobed_summary_;  // This node's part of a round that does not probe.
  bool reported_ = false;
  std::map<int, SharedMessage> early_cards_;  // By sender, for a round whose start has yet to come.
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
