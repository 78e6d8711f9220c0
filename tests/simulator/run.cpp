#include "tests/simulator/run.hpp"

#include <list>

#include "core/duties/job_check.hpp"
#include "core/exchange/participant.hpp"
#include "tests/simulator/node_machine.hpp"
#include "tests/simulator/simulated_node.hpp"

namespace fabric_check::simulator {
namespace {

constexpr Duration deadline_slack = 1ms;

class Simulation {
 public:
  Simulation(const Cluster& cluster, const Tap& tap, Enact enact)
      : cluster_(cluster), enact_(std::move(enact)), world_(cluster), post_(world_, tap) {}

  Run run() && {
    Time last_deadline;
    run_.scheduler = cluster_.scheduler;
    for (int rank = 0; rank < cluster_.job.size(); ++rank) {
      run_.nodes.push_back({.died = true});
      const auto start = cluster_.nodes[rank].start;
      if (!start) continue;
      world_.at(Time{*start}, [this, rank] { launch(rank); });
      const Duration allowed = cluster_.timing.timeout + extra_time(cluster_.job.options, cluster_.job.size());
      // A process that is stalled, or in its driver, can only end as soon as it runs again.
      const Time due =
          world_.free_at(rank, Time{*start + allowed + cluster_.nodes[rank].inspection_takes + deadline_slack});
      const Time deadline = deadlines_[rank] = due + deadline_slack;
      world_.at(deadline, [this, rank] { run_.nodes[rank].overdue |= world_.running(rank); });
      last_deadline = std::max(last_deadline, deadline);
    }
    world_.run_until(last_deadline);
    run_.messages = post_.sent();
    run_.echoes = switches_.echoes();
    run_.first_pings = switches_.first_pings();
    return std::move(run_);
  }

 private:
  void end_look(int rank, Duration ago) {
    if (!run_.looks[rank].empty()) run_.looks[rank].back().end = world_.now(rank).time_since_epoch() - ago;
  }

  Verdict enact_as_prolog(int rank, const Verdict& verdict, const std::vector<Round>& rounds, Time by) {
    const auto scheduler = std::make_shared<Scheduler>(run_.scheduler, world_.now(rank));
    scheduler->latency = cluster_.controller_latency;
    scheduler->exit = std::max(by, world_.now(rank)) + cluster_.timing.delivery();
    NodeMemory memory;
    const Config config{.max_drained = cluster_.max_drained, .policy = cluster_.job.policy};
    const Duty duty = make_duty(cluster_.job.hosts[rank], simulated_job, config, memory, {}, scheduler);
    Verdict enacted = enact_for_job(duty, cluster_.job, {}, rounds, verdict, by);
    world_.block(rank, scheduler->now() - world_.now(rank));
    return enacted;
  }

  Verdict enact(int rank, const Verdict& verdict, const std::vector<Round>& rounds, Time by) {
    end_look(rank, 0s);
    if (enact_) return run_.enacted.emplace_back(enact_(rank, verdict, rounds, world_.now(rank), by));
    return run_.enacted.emplace_back(cluster_.job.may_drain ? enact_as_prolog(rank, verdict, rounds, by) : verdict);
  }

  void launch(int rank) {
    const auto round_begins = [this, rank](const Plan& plan) {
      run_.rounds.push_back(plan.purpose);
      // A round that saw trouble was over a pause before the next.
      end_look(rank, cluster_.timing.second_look_pause);
      run_.looks[rank].push_back({world_.now(rank).time_since_epoch()});
    };
    const LeaderHooks hooks{round_begins, [this, rank](const Verdict& verdict, const std::vector<Round>& rounds,
                                                       Time by) { return enact(rank, verdict, rounds, by); }};
    Machine& machine = machines_.emplace_back(world_, switches_, ethernet_, rank);
    const auto participant = participants_.emplace(participants_.end(), cluster_.job, rank, machine,
                                                   post_.channel(rank), cluster_.timing, world_.now(), hooks);
    world_.start(rank, [this, rank, participant] {
      const Time wake = participant->step();
      NodeEnding& ending = run_.nodes[rank];
      if (participant->verdict() != nullptr && !ending.verdict) {
        ending.verdict = participant->own_verdict();
        ending.answered = world_.now(rank).time_since_epoch();
      }
      if (!participant->done() && world_.running(rank)) return wake;
      ending.died = !world_.running(rank);
      ending.overdue |= !ending.died && world_.now(rank) > deadlines_[rank];
      world_.stop(rank);
      participants_.erase(participant);
      return Time::max();
    });
  }

  const Cluster& cluster_;
  Enact enact_;
  World world_;
  Post post_;
  Switches switches_{world_};
  Ethernet ethernet_{world_};
  std::map<int, Time> deadlines_;
  std::list<NodeMachine> machines_;
  std::list<Participant> participants_;
  Run run_;
};

}  // namespace

Duration Run::last_answer() const {
  Duration last{};
  for (const NodeEnding& node : nodes) last = std::max(last, node.answered);
  return last;
}

int Run::rounds_without_echo(int rank) const {
  const auto own = echoes.find(rank);
  return static_cast<int>(std::ranges::count_if(looks.at(enacted.at(0).decider.value()), [&](Span look) {
    // After a change of leader, the node may still be in the old leader's round as the new one's begins.
    for (const Duration joined : first_pings.contains(rank) ? first_pings.at(rank) : std::vector<Duration>{}) {
      if (look.has(Time{joined})) look.begin = joined;
    }
    return own == echoes.end() || std::ranges::none_of(own->second, [&](Duration at) { return look.has(Time{at}); });
  }));
}

Run run_check(const Cluster& cluster, const Tap& tap) { return Simulation{cluster, tap, nullptr}.run(); }

Run run_rounds(const Cluster& cluster, const Enact& enact) { return Simulation{cluster, {}, enact}.run(); }

}  // namespace fabric_check::simulator
