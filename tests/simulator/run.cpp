#include "tests/simulator/run.hpp"

#include <list>

#include "core/exchange/participant.hpp"
#include "tests/simulator/node_machine.hpp"

namespace fabric_check::simulator {
namespace {

constexpr Duration deadline_slack = 1ms;

class Simulation {
 public:
  Simulation(const Cluster& cluster, const Tap& tap) : cluster_(cluster), world_(cluster), post_(world_, tap) {}

  Run run() && {
    Time last_deadline;
    for (int rank = 0; rank < cluster_.job.size(); ++rank) {
      run_.nodes.push_back({.died = true});
      const auto start = cluster_.nodes[rank].start;
      if (!start) continue;
      world_.at(Time{*start}, [this, rank] { launch(rank); });
      const Duration allowed = cluster_.timing.timeout + extra_time(cluster_.job.options, cluster_.job.size());
      // A stalled process can only end as soon as it runs again.
      const Time deadline = world_.free_at(rank, Time{*start + allowed + deadline_slack}) + deadline_slack;
      world_.at(deadline, [this, rank] { run_.nodes[rank].overdue = world_.running(rank); });
      last_deadline = std::max(last_deadline, deadline);
    }
    world_.run_until(last_deadline);
    run_.messages = post_.sent();
    return std::move(run_);
  }

 private:
  void launch(int rank) {
    const LeaderHooks hooks{[this](const Plan& plan) { run_.rounds.push_back(plan.purpose); },
                            [this](const Verdict& verdict) { run_.enacted.push_back(verdict); }};
    Machine& machine = machines_.emplace_back(world_, switches_, ethernet_, rank);
    const auto participant = participants_.emplace(participants_.end(), cluster_.job, rank, machine,
                                                   post_.channel(rank), cluster_.timing, world_.now(), hooks);
    world_.start(rank, [this, rank, participant] {
      const Time wake = participant->step(world_.now());
      Ending& ending = run_.nodes[rank];
      if (participant->verdict() != nullptr && !ending.verdict) {
        ending.verdict = *participant->verdict();
        ending.answered = world_.now().time_since_epoch();
      }
      if (!participant->done() && world_.running(rank)) return wake;
      ending.died = !world_.running(rank);
      world_.stop(rank);
      participants_.erase(participant);
      return Time::max();
    });
  }

  const Cluster& cluster_;
  World world_;
  Post post_;
  Switches switches_{world_};
  Ethernet ethernet_{world_};
  std::list<NodeMachine> machines_;
  std::list<Participant> participants_;
  Run run_;
};

}  // namespace

Duration Run::last_answer() const {
  Duration last{};
  for (const Ending& node : nodes) last = std::max(last, node.answered);
  return last;
}

Run run_check(const Cluster& cluster, const Tap& tap) { return Simulation{cluster, tap}.run(); }

}  // namespace fabric_check::simulator
