// One job's watcher on one node: what it does beyond its standing work. docs/watching.md tells how it looks from
// outside.
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>

#include "core/base/system/calls.hpp"
#include "core/watch/answer.hpp"
#include "core/watch/causes.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/slurm/slurmd_cgroups.hpp"
#include "spank/watch/station.hpp"

namespace fabric_check {
namespace {

// For the calls to the controller on either side of a probe.
constexpr std::chrono::seconds controller_patience{3};
// A step may be waiting behind any probe.
constexpr std::chrono::seconds probe_patience = answer_patience - 3 * controller_patience;

constexpr int most_doublings = 8;

class Watcher {
 public:
  Watcher(Chores chores, Fd listener) : chores_(std::move(chores)), station_(chores_, std::move(listener)) {}

  void run() {
    const auto has_work = [&] {
      return station_.is_dismissed() || station_.probe_to_join || !station_.asks.empty() || station_.has_course_changed;
    };
    while (true) {
      station_.serve_until(has_work, std::min(next_probe(course_), next_try_));
      if (station_.is_dismissed() && !station_.probe_to_join) break;
      if (const std::optional<Call> call = std::exchange(station_.probe_to_join, std::nullopt)) {
        probe(*call, {}, Clock::now() + probe_patience);
        continue;
      }
      station_.is_leading = true;
      lead();
      station_.is_leading = false;
    }
    station_.wind_up();
    if (orders_.is_roots && has_seen_trouble(station_.run(), echoes_))
      station_.await_end([&] { chores_.keep_run(station_.run(), echoes_); }, Clock::now() + max_timeout);
  }

 private:
  struct GivenAnswer {
    int speaker = 0;
    Lines lines;
  };

  void lead() {
    if (!station_.asks.empty()) return answer(station_.asks.front());
    station_.has_course_changed = false;
    if (Clock::now() >= next_probe(course_)) {
      look_everywhere({}, true);
      station_.finish_telling();
    }
    act_if_due();
  }

  Verdict probe(const Call& call, const RankSet& absent, Time deadline) {
    Verdict verdict =
        station_.await([&] { return chores_.probe(call, absent, deadline); }, deadline).value_or(Verdict{});
    echoes_ = after_check(std::move(echoes_), verdict, orders_.rank);
    return verdict;
  }

  // Gives the probe's verdict, if it was to make one.
  std::optional<Verdict> look_everywhere(Call call, bool probes) {
    call.number = Clock::now().time_since_epoch().count();
    // Only a job's first two nodes can lead a check.
    call.probes = probes && orders_.is_roots && orders_.rank <= 1;
    call.patient = has_open_echo_loss(course_);
    const RankSet ready = station_.call_the_roll(call);
    if (!probes) return std::nullopt;
    const Time began = Clock::now();
    const RankSet absent = RankSet::all(static_cast<int>(chores_.hosts.size())).without(ready);
    const Verdict verdict =
        call.probes || !orders_.is_roots ? probe(call, absent, Clock::now() + probe_patience) : Verdict{};
    course_ = with_probe(std::move(course_), verdict, began);
    return verdict;
  }

  // Only links of several nodes can point to a switch.
  void look_up_leaves() {
    const auto has_lost_link = [](const auto& node) {
      return std::ranges::any_of(node.second.ports,
                                 [](const PortRun& port) { return port.drops > 0 && port.leaf.empty(); });
    };
    if (!course_.leaves.empty() || std::ranges::count_if(course_.nodes, has_lost_link) < 2) return;
    const auto leaves = station_.await([&] { return chores_.leaves(); }, Clock::now() + controller_patience);
    for (int rank = 0; leaves && rank < std::ssize(chores_.hosts); ++rank) {
      if (leaves->contains(chores_.hosts[rank])) course_.leaves[rank] = leaves->at(chores_.hosts[rank]);
    }
  }

  // Once for each time that the job has lost its fabric, and only after the probe that puts the loss on record.
  void act_if_due() {
    const bool has_lost_fabric = !lasting_losses(course_).empty();
    has_acted_ = has_acted_ && has_lost_fabric;
    const bool is_too_soon = next_try_ != Time::max() && Clock::now() < next_try_;
    if (is_too_soon) return;
    next_try_ = Time::max();
    if (!has_lost_fabric || has_acted_ || course_.reasons.lasting_links > course_.probed_for.lasting_links) return;
    look_up_leaves();
    has_acted_ = station_.await([&] { return chores_.act(course_); }, Clock::now() + max_timeout).value_or(false);
    if (!has_acted_) next_try_ = Clock::now() + sample_interval * (1 << std::min(failed_tries_++, most_doublings));
  }

  // A step may wait on only while Slurm is known not to be ending its job.
  std::optional<JobState> job_state() {
    const std::optional<JobState> job =
        station_.await([&] { return chores_.job_state(); }, Clock::now() + controller_patience);
    if (job && job->ending == Ending::none) station_.keep_steps_waiting();
    return job;
  }

  // Most libraries give up, and end the job, before a loss has lasted. Slurm takes the job for running while its
  // script's step waits here, so it can still be requeued. Gives what has become of the job.
  Ending await_lasting_loss() {
    course_.has_died = true;
    has_acted_ = false;
    std::optional<bool> would_requeue;
    const Time limit = Clock::now() + 2 * lasting_loss;
    while (!has_acted_ && would_requeue != false && !open_losses(course_).empty() && Clock::now() < limit) {
      if (job_state().value_or(JobState{}).ending != Ending::none || station_.is_dismissed()) break;
      if (!would_requeue) {
        would_requeue =
            station_.await([&] { return chores_.would_requeue(course_); }, Clock::now() + controller_patience);
        if (would_requeue) continue;
      }
      station_.serve_until([] { return false; }, std::min(Clock::now() + controller_patience, next_probe(course_)));
      if (Clock::now() >= next_probe(course_)) look_everywhere({}, true);
      if (would_requeue) act_if_due();
    }
    return has_acted_ && job_state().value_or(JobState{}).ending == Ending::requeued ? Ending::requeued
                                                                                     : Ending::failed;
  }

  Lines lines_for(const Ask& ask) {
    const JobState job = job_state().value_or(JobState{});
    // A batch job's answer is its script's, whatever becomes of other steps.
    if (job.is_batch && !ask.step.is_script) return {};
    Ending ending = job.ending == Ending::succeeded ? Ending::cancelled : job.ending;
    if (ending == Ending::none) ending = ask.step.was_interrupted ? Ending::cancelled : Ending::failed;

    // A job that has ended takes no step.
    const bool probes = wants_last_probe(course_, ending) && (orders_.is_roots || job.ending == Ending::none);
    const std::optional<Verdict> verdict = look_everywhere({.step = ask.step.step, .speaker = ask.rank}, probes);
    look_up_leaves();
    if (job.ending == Ending::none) station_.finish_telling();
    if (ending == Ending::failed && ask.step.is_script && ask.rank == orders_.rank) ending = await_lasting_loss();
    const Answer answer = answer_for(course_, ending, verdict);
    if (orders_.is_roots && (!answer.causes.empty() || ending == Ending::failed))
      station_.await_end([&] { chores_.keep_answer(answer.causes); }, Clock::now() + controller_patience);
    return answer.lines;
  }

  // The first node to ask prints it. The ask is copied, since more may come meanwhile.
  void answer(Ask ask) {
    const std::uint32_t step = ask.step.step;
    if (!answers_.contains(step)) answers_[step] = {ask.rank, lines_for(ask)};
    const GivenAnswer& given = answers_.at(step);
    RankSet waiting = RankSet::of(ask.rank);
    std::erase_if(station_.asks, [&](const Ask& other) {
      if (other.step.step == step) waiting.insert(other.rank);
      return other.step.step == step;
    });
    // This node's own step goes last, since Slurm may then kill a user's watcher.
    const RankSet speaker = waiting.within(RankSet::of(given.speaker));
    if (given.speaker != orders_.rank) station_.send_answer(speaker, ask.step, given.lines);
    station_.send_answer(waiting.without(speaker), ask.step, {});
    if (given.speaker == orders_.rank) station_.send_answer(speaker, ask.step, given.lines);
  }

  Chores chores_;
  const WatchOrders& orders_ = chores_.orders;
  Station station_;
  Course& course_ = station_.course;
  OwnEchoes echoes_;
  std::map<std::uint32_t, GivenAnswer> answers_;  // By step.
  bool has_acted_ = false;
  int failed_tries_ = 0;
  Time next_try_ = Time::max();  // To act, after a try that failed.
};

}  // namespace

// Its standard input is the socket to listen on.
Exit run_watcher() {
  const auto orders =
      or_throw(decode_versioned<WatchOrders>(own_variable(watch_orders_variable), WatchOrders::version));
  require(listen(STDIN_FILENO, SOMAXCONN) == 0 && chdir("/") == 0, "listen");
  if (orders.is_roots) {
    join_slurmd_cgroups();
  } else {
    // Whatever is sent to the step reaches this process too.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
  }
  struct stat own {};
  lstat(orders.socket_path().c_str(), &own);
  Watcher watcher{{orders, or_throw(expand_hosts(orders.hosts))}, Fd{STDIN_FILENO}};
  watcher.run();
  // A later run of the job may have put its own there.
  if (struct stat found{}; lstat(orders.socket_path().c_str(), &found) == 0 && found.st_ino == own.st_ino)
    unlink(orders.socket_path().c_str());
  // Whoever has dismissed it waits for its line to close, which must mean that the process is gone.
  _exit(static_cast<int>(Exit::usable));
}

}  // namespace fabric_check
