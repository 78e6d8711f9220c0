#include "core/exchange/participant.hpp"

#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/networks/lost_rails.hpp"
#include "core/exchange/late_node.hpp"
#include "core/exchange/outlines.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_early_cards = 32;

}  // namespace

Participant::Participant(const Job& job, int rank, Machine& machine, Channel& channel, Timing timing, Time started,
                         LeaderHooks hooks)
    : job_(job),
      rank_(rank),
      machine_(machine),
      channel_(channel),
      timing_(timing),
      started_(started),
      deadline_(started + timing.timeout + extra_time(job.options, job.size())),
      decides_by_(deadline_),
      waits_until_(timing.end_of_waiting(started, deadline_)),
      hooks_(std::move(hooks)),
      outbox_(channel) {}

Time Participant::step() {
  // Answer pings first. A node may say that it is listening only after it has answered every ping that reached it.
  if (prober_) prober_->answer_pings(now());
  const bool has_taken_all = take_events();

  if (done_) return Time::max();
  Time wake = has_taken_all ? deadline_ : now();
  if (!leader_ && !broadcast_ && rank_ <= 1 && !is_late()) {
    const Time turn = rank_ == 0 || job_.absent.has(0) ? started_ : started_ + timing_.takeover();
    if (now() >= turn) {
      lead(first_plan(job_));
    } else {
      wake = std::min(wake, turn);
    }
  }
  if (gather_ && !broadcast_) wake = std::min(wake, advance_round());
  if (broadcast_) {
    const Time next = broadcast_->advance(now());
    done_ = next == Time::max();
    wake = std::min(has_taken_all ? deadline_ : now(), next);
  }
  const RankSet possible_leaders = leader_ ? RankSet::of(*leader_) : RankSet::all(2);
  const bool is_alone = !leader_ && !broadcast_;
  if (is_alone) wake = std::min(wake, waits_until_);
  if (is_late() || (is_alone && (now() >= waits_until_ || possible_leaders.without(job_.absent).empty()))) {
    done_ = true;
    if (!broadcast_) fallback_ = undecided(silent_node(), possible_leaders);
  }
  return done_ ? Time::max() : std::min(wake, outbox_.flush(now()));
}

// Reading has a time limit, because peers repeat unanswered messages. A slow node that read every message before it
// answered would never finish reading.
bool Participant::take_events() {
  constexpr std::chrono::milliseconds longest_reading{100};
  const Time until = now() + longest_reading;
  while (const auto event = channel_.receive()) {
    if (const auto* message = std::get_if<SharedMessage>(&*event)) {
      take(*message);
    } else {
      outbox_.take(std::get<Receipt>(*event), now());
    }
    if (now() >= until) return false;
  }
  return true;
}

void Participant::take(const SharedMessage& message) {
  outbox_.note_sign_of_life(message->from);
  if (broadcast_ || done_) return;
  if (message->kind == MessageKind::verdict) return take_verdict(message);
  if (message->kind == MessageKind::start) return take_start(*message);
  if (leader_ != message->leader || message->round != round_) {
    const bool early = message->kind == MessageKind::card && (!leader_ || message->round >= round_);
    if (early && early_cards_.size() < max_early_cards) early_cards_[message->from] = message;
    return;
  }
  if (message->kind == MessageKind::report) {
    has_followers_ = true;
    return gather_->take_report(*message, now());
  }
  if (!prober_) return;
  if (message->kind == MessageKind::card) prober_->take_card(message->from, *message->card);
  if (message->kind == MessageKind::listening) prober_->take_listening(message->from, message->ready, message->fault);
  if (message->kind == MessageKind::ask) {
    prober_->answer_pings(now());
    Message reply = header(MessageKind::listening);
    reply.ready = prober_->has_answered_all(now());
    if (!reply.ready) reply.fault = prober_->echo_fault();
    outbox_.post(message->from, std::make_shared<Message>(reply));
  }
}

void Participant::take_start(const Message& start) {
  if (!start.plan->nodes.has(rank_) || start.leader == rank_ || is_late()) return;
  // If the first node started late, the others may already follow the second node. The first node then follows too.
  if (leader_ == 0 && rank_ == 0 && rounds_.empty() && !has_followers_) {
    leader_.reset();
    round_ = -1;
  }
  if (leader_.value_or(start.leader) != start.leader || start.round < round_) return;
  if (start.round > round_) begin_round(start, now() + std::chrono::milliseconds{start.budget_ms});
  gather_->report_to(start.from);
  if (prober_ && start.card) prober_->take_card(start.from, *start.card);
}

void Participant::take_verdict(const SharedMessage& message) {
  const Verdict& verdict = *message->verdict;
  if (verdict.decider && verdict.silent.has(rank_)) {
    came_late_ = true;
    settlement_ = settle_late(verdict, machine_);
  }
  if (!message->plan->nodes.has(rank_)) return take_farewell(*message);
  if (verdict.decider || leader_ == message->leader) broadcast_.emplace(outbox_, timing_, message, rank_, now());
}

// The nodes in the farewell's plan have finished. If they were too few to decide, the remaining nodes may still be a
// quorum, and then the check goes on.
void Participant::take_farewell(const Message& farewell) {
  came_late_ = true;
  job_.absent.merge(farewell.plan->nodes);
  const RankSet remaining = RankSet::all(job_.size()).without(job_.absent);
  if (!farewell.verdict->decider && is_quorum(job_, remaining, remaining.at(0))) return;
  fallback_ = farewell.verdict->decider ? *farewell.verdict : undecided(silent_node(), RankSet::of(rank_));
  done_ = true;
}

void Participant::lead(const Plan& plan) {
  hooks_.round_begins(plan);
  const int number = static_cast<int>(rounds_.size());
  const Time cutoff =
      std::min(now() + timing_.round_limit(plan, number, rank_), decides_by_ - timing_.reserve_after(plan));
  begin_round({.from = rank_, .leader = rank_, .round = number, .plan = plan}, cutoff);
}

void Participant::begin_round(const Message& order, Time cutoff) {
  if (prober_) rails_[round_] = rails_now();
  prober_.reset();
  outbox_.clear();
  leader_ = order.leader;
  round_ = order.round;
  reported_ = false;
  unprobed_summary_ = {};

  const Plan& plan = *order.plan;
  Message start = header(MessageKind::start);
  start.plan = plan;
  start.launcher = order.launcher;
  if (plan.probes()) {
    prober_.emplace(machine_, plan, rank_, Topology{plan, order.leader}, settlement_.usable);
    start.card = prober_->card();
  } else if (plan.purpose == Purpose::settle) {
    start.kept_ports = settle(order);
  } else if (plan.purpose == Purpose::describe) {
    add_to(unprobed_summary_.details, machine_.describe(*plan.choice), RankSet::of(rank_));
  } else {
    machine_.inspect(plan).summarize(unprobed_summary_, rank_);
  }
  if (plan.purpose == Purpose::probe) {
    if (rank_ == 0) start.launcher = Launcher{machine_.host_name(), prober_->card().listener};
    prober_->check_names(order.launcher);
  }
  gather_.emplace(outbox_, timing_, start, cutoff, now());
  send_cards();
  for (const auto& [from, card] : std::exchange(early_cards_, {})) take(card);
}

std::vector<int> Participant::settle(const Message& order) {
  const Choice& choice = *order.plan->choice;
  std::vector<int> kept;
  std::optional<std::vector<std::string>> labels;
  if (const auto rails = rails_.find(order.plan->basis); rails != rails_.end()) {
    kept = keep_ports(rails->second, choice.fabric,
                      rank_ == order.leader ? std::nullopt : std::optional{order.kept_ports});
    labels.emplace();
    const NodeView& own = rails->second.node;
    for (const int index : kept) labels->push_back(own.ports[index].label());
    labels = usable_ports(own, *labels, choice);
  }
  settlement_ = machine_.settle(choice, labels);
  add_to(unprobed_summary_.settlements, settlement_, RankSet::of(rank_));
  return kept;
}

// Children get no separate card, because their `start` message carries this node's card.
void Participant::send_cards() {
  if (!prober_) return;
  Message message = header(MessageKind::card);
  message.card = prober_->card();
  const auto shared = std::make_shared<Message>(message);
  const std::vector<int> children = gather_->topology().children(rank_);
  for (const int rank : gather_->topology().probers(rank_)) {
    if (!contains(children, rank)) outbox_.post(rank, shared);
  }
}

Time Participant::advance_round() {
  if (next_round_) {
    if (now() < next_round_->first || is_late()) return next_round_->first;
    lead(std::exchange(next_round_, std::nullopt)->second);
  }
  for (const int target : prober_ ? prober_->advance(now()) : std::vector<int>{}) {
    outbox_.post(target, std::make_shared<Message>(header(MessageKind::ask)));
  }
  const bool beat = gather_->beat(now());
  if (beat && now() < gather_->cutoff()) send_cards();
  const bool awaits_the_gone = leader_ == rank_ && !gather_->start().plan->nodes.within(job_.absent).empty();
  const bool finished = now() >= gather_->cutoff() || awaits_the_gone ||
                        (gather_->children_finished() && (!prober_ || prober_->finished()));
  if (leader_ == rank_ && finished) {
    end_round();
    return now();
  }
  if (leader_ != rank_ && (beat || finished != reported_)) {
    reported_ = finished;
    const Rails rails = prober_ ? rails_now() : Rails{};
    PortMask reached = 0;
    for (std::size_t i = 0; i < rails.parent_ports.size(); ++i)
      reached |= (rails.viable & port_bit(i)) != 0 ? rails.parent_ports[i] : 0;
    gather_->send_report(own_summary(), finished, reached, waits_until_, now());
  }
  const Time wake = std::min(gather_->next_beat(), finished ? Time::max() : gather_->cutoff());
  return prober_ ? std::min(wake, prober_->wake_time(now())) : wake;
}

void Participant::end_round() {
  const Plan plan = *gather_->start().plan;
  rounds_.push_back({plan, rank_, gather_->with_children(own_summary()), false, round_});
  first_deadline_ = std::min(first_deadline_, gather_->first_deadline());
  // A known loss gets no retest, so the first round must already show whether the nodes have a rail in common.
  // A port that could not send has not been shown lost.
  if (prober_ && rounds_.back().summary.unread.empty() && rounds_.back().summary.unsent.empty())
    rounds_.back().no_common_rail = keep_ports(rails_now(), prober_->view().fabric, std::nullopt).empty();
  for (const TimeLeft time : {TimeLeft::ample, TimeLeft::to_settle, TimeLeft::none}) {
    const auto next = decide(job_, rounds_, time);
    if (const Verdict* verdict = std::get_if<Verdict>(&next)) return announce(*verdict);
    if (schedule(std::get<NextRound>(next))) return;
  }
}

bool Participant::schedule(const NextRound& next) {
  // The wait for late nodes must end before the earliest node gives up, or that node would miss the verdict.
  const Time end = next.plan.awaits_late ? std::min({decides_by_, waits_until_, first_deadline_}) : decides_by_;
  const Time begins = now() + (next.after_pause ? timing_.second_look_pause : Duration{});
  const Duration needs = next.only_confirms ? timing_.whole_round(next.plan) : timing_.least_for(next.plan);
  if (begins + needs + timing_.reserve_after(next.plan) >= end) return false;
  decides_by_ = end;
  next_round_ = {begins, next.plan};
  return true;
}

void Participant::announce(const Verdict& verdict) {
  Message message = header(MessageKind::verdict);
  message.plan = Plan{.nodes = rounds_.back().summary.heard()};
  for (const Round& round : rounds_) {
    if (round.plan.awaits_late) message.plan->nodes.merge(round.summary.heard());
  }
  message.verdict = verdict.decider ? hooks_.enact(verdict, rounds_, decides_by_ - timing_.delivery()) : verdict;
  broadcast_.emplace(outbox_, timing_, std::make_shared<Message>(std::move(message)), rank_, now());
}

Rails Participant::rails_now() const {
  Rails rails{prober_->view(), prober_->viable_ports() & gather_->ports_reached_by_children()};
  const int parent = gather_->topology().parent(rank_).value_or(-1);
  for (std::size_t i = 0; i < rails.node.ports.size(); ++i) {
    rails.parent_ports.push_back(prober_->reached_on(parent, port_bit(i)));
    rails.level_ports.push_back(prober_->level_with(parent, rails.node.ports[i]));
  }
  return rails;
}

Summary Participant::own_summary() const {
  Summary summary = unprobed_summary_;
  if (prober_) prober_->summarize(summary);
  return summary;
}

Message Participant::header(MessageKind kind) const {
  return {.kind = kind, .from = rank_, .leader = leader_.value_or(0), .round = round_};
}

std::vector<int> Participant::fds() const {
  std::vector<int> found = prober_ ? prober_->fds() : std::vector<int>{};
  found.push_back(channel_.fd());
  return found;
}

const Verdict* Participant::verdict() const {
  if (broadcast_) return &broadcast_->verdict();
  return fallback_ ? &*fallback_ : nullptr;
}

Verdict Participant::own_verdict() const { return with_own_settlement(*verdict(), rank_, settlement_); }

bool Participant::left_some_out() const {
  return broadcast_ && (broadcast_->missed_some() || !broadcast_->verdict().silent.empty());
}

}  // namespace fabric_check
