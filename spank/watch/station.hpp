// A watcher's standing work, which goes on while it waits for anything else: it samples its node, takes messages, and
// passes news on. Every watcher has a course, which only the leading one is sent reports for.
#pragma once

#include <deque>

#include "core/base/codec.hpp"
#include "core/base/system/inbox.hpp"
#include "spank/watch/chores.hpp"
#include "spank/watch/errands.hpp"
#include "spank/watch/sampler.hpp"
#include "spank/watcher_line.hpp"

namespace fabric_check {

// A node whose step waits for an answer.
struct Ask {
  int rank = 0;
  FailedStep step;
  bool operator==(const Ask&) const = default;
};

class Station {
 public:
  Station(const Chores& chores, Fd listener);

  // False if `done` does not hold by the deadline.
  bool serve_until(const std::function<bool()>& done, Time deadline);

  // Serves until `work` has run as an errand. Nothing if that failed.
  template <typename Work>
  auto await(Work work, Time deadline) {
    using Value = decltype(work());
    std::optional<Value> value;
    bool is_over = false;
    errands_.start([&] { return encode_versioned(work(), 1); }, deadline,
                   [&](const std::optional<std::string>& output) {
                     is_over = true;
                     if (auto decoded = decode_versioned<Value>(output.value_or(""), 1)) value = std::move(*decoded);
                   });
    serve_until([&] { return is_over; }, Time::max());
    return value;
  }

  void await_end(const std::function<void()>& work, Time deadline);

  // Brings the course up to date with every node. It gives those that are ready to probe.
  RankSet call_the_roll(const Call& call);
  // To the nodes that wait for that step's answer.
  void send_answer(const RankSet& ranks, const FailedStep& step, const Lines& lines);
  // Until the job's log has all news, or for a few seconds.
  void finish_telling();
  // Those of this node, for another `answer_patience`.
  void keep_steps_waiting();
  // The last look, and its report.
  void wind_up();

  [[nodiscard]] const NodeRun& run() const { return run_; }
  // The job has left this node.
  [[nodiscard]] bool is_dismissed() const { return is_dismissed_; }

  // What the watcher's procedures take their work from.
  Course course;
  bool has_course_changed = false;
  std::optional<Call> probe_to_join;
  std::deque<Ask> asks;
  bool is_leading = false;  // It is in a procedure of its own, and can join no other node's probe.

 private:
  struct WaitingStep {
    Fd line;
    FailedStep step;
    Time next_ask;
    Time deadline;
  };

  void wait_for_work(Time deadline);
  void note_look();
  [[nodiscard]] bool has_job_left() const;
  void ask_if_job_lives();
  void take(Inbox::Delivery delivery);
  void take_note(const LocalNote& note, Fd line);
  void take_message(const WatchMessage& message);
  void take_report(const WatchMessage& report);
  void take_call(const WatchMessage& call);
  void take_ask(const Ask& ask);
  void release_step(std::uint32_t step, const Lines& lines);
  void send_report_if_due();
  void send_asks_if_due();
  void tell_news_if_due();
  [[nodiscard]] WatchMessage message(WatchKind kind) const;

  const Chores& chores_;
  const WatchOrders& orders_ = chores_.orders;
  Inbox inbox_;
  Sampler sampler_{orders_};
  Errands errands_;
  Fd life_note_;
  bool is_dismissed_ = false;
  Time last_asked_;
  std::vector<Fd> dismissers_;  // They wait for this process to end.

  NodeRun run_ = sampler_.run();
  std::map<std::uint32_t, OnFault> step_actions_;
  std::optional<NodeRun> reported_;
  bool is_reporting_ = false;
  int reports_ = 0;
  Time next_report_;

  std::list<WaitingStep> waiting_steps_;
  std::optional<std::uint32_t> step_of_another_speaker_;

  std::map<int, std::int64_t> report_orders_;
  std::int64_t call_number_ = 0;
  RankSet replied_;
  RankSet sitting_out_;

  Course told_;
  bool has_untold_reports_ = false;
  bool is_telling_ = false;
  Time next_telling_ = Time::max();
};

}  // namespace fabric_check
