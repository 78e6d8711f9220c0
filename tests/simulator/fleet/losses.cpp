#include "tests/simulator/fleet/losses.hpp"

#include <algorithm>

namespace fabric_check::simulator {
namespace {

constexpr std::int64_t time_to_die = 10 * minute;
// One in so many hangs on a port that is Active and dead, until its time limit.
constexpr std::uint32_t hanging_jobs = 4;
constexpr std::int64_t work_since_checkpoint = 30 * minute;
// A transport's retries outlast a shorter break.
constexpr std::int64_t fatal_break = 30;
constexpr double share_of_communication = 0.2;

struct RailState {
  bool works = true;
  bool hangs = false;  // Some port is Active, so libraries use it.
};

RailState state_of(const Staging& staging, const std::vector<int>& nodes, int rail, std::int64_t now) {
  const bool spans_leaves = staging.leaf_of(nodes.front()) != staging.leaf_of(nodes.back());
  RailState state;
  for (const int node : nodes) {
    const Spell* spell = staging.nodes[node].spell_on(rail, now);
    if (spell == nullptr || (spell->harm == Harm::cut_off && !spans_leaves)) continue;
    state.works = false;
    state.hangs = state.hangs || spell->harm <= Harm::silent;
  }
  return state;
}

std::int64_t first_break(const Staging& staging, const std::vector<int>& nodes, int rail, Period run) {
  for (const int node : nodes) {
    for (const Spell& spell : staging.nodes[node].spells) {
      const Period& period = spell.period;
      if (spell.rail.value_or(rail) == rail && period.begin > run.begin && period.end - period.begin > fatal_break)
        run.end = std::min(run.end, period.begin);
    }
  }
  return run.end;
}

}  // namespace

JobEnd run_job(const Staging& staging, const Work& work, const std::vector<int>& nodes, std::int64_t now,
               bool corrected, Losses& losses) {
  std::int64_t end = now + work.length;
  if (!work.needs_rdma) return {end};
  int working = 0;
  bool hangs = false;
  for (int rail = 0; rail < staging.rails; ++rail) {
    const RailState state = state_of(staging, nodes, rail, now);
    hangs = hangs || (state.hangs && !corrected);
    if (!state.works) continue;
    ++working;
    end = first_break(staging, nodes, rail, {now, end});
  }
  if (working == 0 || hangs) {
    // Its nodes go to the next job only in the next round of scheduling.
    const std::int64_t wasted = hangs && work.id % hanging_jobs == 0 ? work.length : scheduling_interval;
    losses.failed_starts += node_hours(work.nodes, static_cast<double>(wasted));
    ++losses.failed_jobs;
    return {now + wasted, true};
  }
  const double lost_share = 1 - static_cast<double>(working) / staging.rails;
  losses.slow_jobs += node_hours(work.nodes, static_cast<double>(end - now) * lost_share * share_of_communication);
  if (end < now + work.length)
    losses.interruptions +=
        node_hours(work.nodes, static_cast<double>(std::min(end - now, work_since_checkpoint) + time_to_die));
  return {end};
}

void count_idle_nodes(const JobQueue& queue, std::int64_t now, Losses& losses) {
  int waiting = 0;
  for (const Work& work : queue.refused()) waiting += work.needs_rdma ? 0 : work.nodes;
  // Such a job waits needlessly only where there are nodes on which it could have run.
  const int idle = queue.idle_nodes(now);
  losses.needless_waits += node_hours(std::min(waiting, idle), scheduling_interval);
  losses.idle_nodes += node_hours(idle - std::min(waiting, idle), scheduling_interval);
}

}  // namespace fabric_check::simulator
