#include "spank/watch/station.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/step/step_protocol.hpp"
#include "spank/run_directory.hpp"
#include "spank/slurm/slurmd_cgroups.hpp"

namespace fabric_check {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_watch_message_bytes = 1 << 20;
constexpr std::chrono::seconds errand_patience{20};
// For the calls, and again for the replies.
constexpr std::chrono::seconds roll_call_patience{2};
// The leading watcher may have gone meanwhile.
constexpr std::chrono::seconds ask_interval{2};
// The nodes of one switch lose their links together, and get one line.
constexpr std::chrono::milliseconds wait_for_like_news{500};
// After so many reports, a node sends one a sample at most.
constexpr int most_prompt_reports = 20;
constexpr std::chrono::hours longest_without_processes{24};

void write_to_line(const Fd& line, const std::string& text) {
  send(line.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

std::string yes_if(bool holds) { return holds ? "yes" : ""; }

}  // namespace

Station::Station(const Chores& chores, Fd listener)
    : course{.hosts = chores.hosts, .lost_before = chores.orders.lost_before},
      chores_(chores),
      inbox_(std::move(listener), max_watch_message_bytes),
      life_note_(
          open((orders_.is_roots ? watched_path(orders_.job) : orders_.socket_path()).c_str(), O_PATH | O_CLOEXEC)),
      is_dismissed_(!life_note_) {}

bool Station::serve_until(const std::function<bool()>& done, Time deadline) {
  while (true) {
    for (Inbox::Delivery& delivery : inbox_.take()) take(std::move(delivery));
    errands_.tend();
    if (sampler_.look_if_due()) {
      note_look();
      is_dismissed_ = is_dismissed_ || has_job_left();
      ask_if_job_lives();
    }
    send_report_if_due();
    send_asks_if_due();
    tell_news_if_due();
    if (done()) return true;
    if (Clock::now() >= deadline) return false;
    wait_for_work(deadline);
  }
}

void Station::await_end(const std::function<void()>& work, Time deadline) {
  await(
      [&] {
        work();
        return true;
      },
      deadline);
}

void Station::wait_for_work(Time deadline) {
  Time wake =
      std::min({deadline, sampler_.next_look(), errands_.next_deadline(), is_telling_ ? Time::max() : next_telling_});
  for (const WaitingStep& waiting : waiting_steps_) wake = std::min({wake, waiting.next_ask, waiting.deadline});
  std::vector<pollfd> watched{{.fd = inbox_.fd(), .events = POLLIN}};
  for (const std::vector<int>& fds : {sampler_.fds(), errands_.fds()}) {
    for (const int fd : fds) watched.push_back({.fd = fd, .events = POLLIN});
  }
  poll(watched.data(), watched.size(), milliseconds_until(wake));
}

void Station::note_look() {
  run_ = sampler_.run();
  if (!step_actions_.empty()) run_.on_fault = step_actions_.rbegin()->second;
}

// The hooks say so at once. This is for where they could not.
bool Station::has_job_left() const {
  struct stat note {};
  if (fstat(life_note_.get(), &note) != 0 || note.st_nlink == 0) return true;
  return !orders_.is_roots && (!has_step_here(orders_.job) || (waiting_steps_.empty() && may_hold_up_own_task()));
}

// No epilog may come for a node that Slurm has given up on.
void Station::ask_if_job_lives() {
  if (Clock::now() - std::max(sampler_.last_seen_alive(), last_asked_) < longest_without_processes) return;
  last_asked_ = Clock::now();
  errands_.start(
      [&] { return yes_if(chores_.job_state().ending == Ending::none); }, Clock::now() + errand_patience,
      [this](const std::optional<std::string>& lives) { is_dismissed_ = is_dismissed_ || lives.value_or("").empty(); });
}

WatchMessage Station::message(WatchKind kind) const {
  WatchMessage made{kind,
                    fmt::format("{} {} {:x}", orders_.job, orders_.restarts, std::hash<std::string>{}(orders_.hosts)),
                    orders_.rank};
  if (kind != WatchKind::report) return made;
  made.order = Clock::now().time_since_epoch().count();
  made.run = run_;
  return made;
}

void Station::take(Inbox::Delivery delivery) {
  if (const std::optional<LocalNote> note = LocalNote::parse(delivery.bytes))
    return take_note(*note, std::move(delivery.socket));
  const Result<WatchMessage> sent = decode_versioned<WatchMessage>(delivery.bytes, WatchMessage::version);
  if (sent && sent->nonce == message(WatchKind::call).nonce && sent->from >= 0 && sent->from < std::ssize(course.hosts))
    take_message(*sent);
}

void Station::take_note(const LocalNote& note, Fd line) {
  using Kind = LocalNote::Kind;
  write_to_line(line, "\n");
  if (note.kind == Kind::dismissed) {
    is_dismissed_ = true;
    dismissers_.push_back(std::move(line));
  } else if (note.kind == Kind::action_asked || note.kind == Kind::action_over) {
    step_actions_.erase(note.step);
    if (note.kind == Kind::action_asked) step_actions_[note.step] = note.action;
    note_look();
  } else if (step_of_another_speaker_ != note.step) {
    const FailedStep step{note.step, note.step == batch_step, note.kind == Kind::interrupted};
    waiting_steps_.push_back({std::move(line), step, Clock::now(), Clock::now() + answer_patience});
  }
}

void Station::take_message(const WatchMessage& message) {
  switch (message.kind) {
    case WatchKind::report:
      return take_report(message);
    case WatchKind::call:
      return take_call(message);
    case WatchKind::ask:
      return take_ask({message.from, message.step});
    case WatchKind::answer:
      return release_step(message.step.step, message.lines);
  }
}

void Station::take_report(const WatchMessage& report) {
  if (report.call.number == call_number_) {
    replied_.insert(report.from);
    if (report.sits_out) sitting_out_.insert(report.from);
  }
  std::int64_t& latest = report_orders_[report.from];
  if (report.order < latest) return;
  latest = report.order;
  course = with_report(std::move(course), report.from, report.run, Clock::now());
  has_course_changed = has_untold_reports_ = true;
}

void Station::take_call(const WatchMessage& call) {
  sampler_.look_now(call.call.step.has_value());
  note_look();
  WatchMessage reply = message(WatchKind::report);
  reply.call = call.call;
  reply.sits_out = is_leading || is_dismissed_;
  if (call.call.probes && !reply.sits_out) probe_to_join = call.call;
  if (call.call.speaker != orders_.rank && call.call.step) step_of_another_speaker_ = call.call.step;
  const Time deadline = Clock::now() + errand_patience;
  errands_.start([&] { return chores_.send(RankSet::of(call.from), reply, deadline).text(); }, deadline,
                 // Slurm may kill a user's watcher as soon as the step goes on.
                 [this](const auto& /*delivered*/) {
                   if (step_of_another_speaker_) release_step(*step_of_another_speaker_, {});
                 });
}

void Station::take_ask(const Ask& ask) {
  if (!contains(asks, ask)) asks.push_back(ask);
}

void Station::release_step(std::uint32_t step, const Lines& lines) {
  waiting_steps_.remove_if([&](const WaitingStep& waiting) {
    if (waiting.step.step == step) write_to_line(waiting.line, join(lines, "\n"));
    return waiting.step.step == step;
  });
}

void Station::send_report_if_due() {
  const bool has_news = reported_ ? run_ != *reported_ : run_.is_worth_reporting();
  if (!has_news || is_reporting_ || Clock::now() < next_report_) return;
  reported_ = run_;
  if (++reports_ > most_prompt_reports) next_report_ = Clock::now() + sample_interval - 1s;
  const WatchMessage report = message(WatchKind::report);
  if (orders_.rank == 0) return take_report(report);
  is_reporting_ = true;
  errands_.start([&] { return yes_if(chores_.send_to_leader(report)); }, Clock::now() + errand_patience,
                 [this, report](const std::optional<std::string>& sent) {
                   is_reporting_ = false;
                   if (sent.value_or("").empty()) take_report(report);
                 });
}

void Station::send_asks_if_due() {
  const Time now = Clock::now();
  waiting_steps_.remove_if([&](const WaitingStep& waiting) { return now >= waiting.deadline; });
  for (WaitingStep& waiting : waiting_steps_) {
    if (now < waiting.next_ask) continue;
    waiting.next_ask = now + ask_interval;
    const Ask own{orders_.rank, waiting.step};
    if (orders_.rank == 0) {
      take_ask(own);
      continue;
    }
    WatchMessage ask = message(WatchKind::ask);
    ask.step = waiting.step;
    errands_.start([&] { return yes_if(chores_.send_to_leader(ask)); }, now + errand_patience,
                   [this, own](const std::optional<std::string>& sent) {
                     const auto waits = [&](const WaitingStep& one) { return one.step == own.step; };
                     if (sent.value_or("").empty() && std::ranges::any_of(waiting_steps_, waits)) take_ask(own);
                   });
  }
}

void Station::tell_news_if_due() {
  if (std::exchange(has_untold_reports_, false))
    next_telling_ = std::min(next_telling_, Clock::now() + wait_for_like_news);
  if (is_telling_ || Clock::now() < next_telling_) return;
  next_telling_ = Time::max();
  const News news = news_between(told_, course);
  if (news.lines.empty()) return;
  is_telling_ = true;
  errands_.start([&] { return yes_if(chores_.tell(news)); }, Clock::now() + errand_patience,
                 [this, as_told = course](const std::optional<std::string>& told) {
                   is_telling_ = false;
                   if (told.value_or("").empty()) {
                     next_telling_ = Clock::now() + sample_interval;
                   } else {
                     told_ = as_told;
                   }
                 });
}

void Station::finish_telling() {
  constexpr std::chrono::seconds telling_wait{3};
  next_telling_ = Clock::now();
  serve_until([&] { return !is_telling_ && next_telling_ > Clock::now(); }, Clock::now() + telling_wait);
}

RankSet Station::call_the_roll(const Call& call) {
  sampler_.look_now(call.step.has_value());
  note_look();
  call_number_ = call.number;
  replied_ = sitting_out_ = {};
  WatchMessage own = message(WatchKind::report);
  own.call = call;
  take_report(own);

  WatchMessage summons = message(WatchKind::call);
  summons.call = call;
  const RankSet others = RankSet::all(static_cast<int>(course.hosts.size())).without(RankSet::of(orders_.rank));
  const Duration patience = roll_call_patience + std::chrono::milliseconds{others.size()};
  const Time sent_by = Clock::now() + patience;
  const RankSet called =
      await([&] { return chores_.send(others, summons, sent_by); }, sent_by + patience).value_or(RankSet{});
  serve_until([&] { return called.without(replied_).empty(); }, Clock::now() + patience);
  course = without_watchers(std::move(course), others.without(replied_));
  // Their steps have been let go.
  if (call.step)
    std::erase_if(asks, [&](const Ask& ask) {
      return ask.step.step == *call.step && ask.rank != orders_.rank && replied_.has(ask.rank);
    });
  return replied_.without(sitting_out_);
}

void Station::send_answer(const RankSet& ranks, const FailedStep& step, const Lines& lines) {
  if (ranks.has(orders_.rank)) release_step(step.step, lines);
  const RankSet others = ranks.without(RankSet::of(orders_.rank));
  if (others.empty()) return;
  WatchMessage answer = message(WatchKind::answer);
  answer.step = step;
  answer.lines = lines;
  const Time deadline = Clock::now() + roll_call_patience;
  await([&] { return chores_.send(others, answer, deadline); }, deadline + roll_call_patience);
}

void Station::keep_steps_waiting() {
  for (WaitingStep& waiting : waiting_steps_) {
    write_to_line(waiting.line, "\n");
    waiting.deadline = Clock::now() + answer_patience;
  }
}

void Station::wind_up() {
  sampler_.take_last_look();
  note_look();
  next_report_ = {};
  // The leading watcher may be about to give the answer, and must have this first.
  serve_until([&] { return !is_reporting_ && (reported_ ? run_ == *reported_ : !run_.is_worth_reporting()); },
              Clock::now() + roll_call_patience);
}

}  // namespace fabric_check
