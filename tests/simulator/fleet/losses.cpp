#include "tests/simulator/fleet/losses.hpp"

#include <algorithm>

namespace fabric_check::simulator {
namespace {

constexpr std::int64_t time_to_die = 10 * minute;
// One in so many hangs until its time limit: at its start on a port that is Active and dead, and later on any fault.
constexpr std::uint32_t hanging_jobs = 4;
constexpr std::int64_t work_since_checkpoint = 30 * minute;
// A transport's retries outlast a shorter break.
constexpr std::int64_t fatal_break = 30;
// From a line in the log until the owner cancels a job that hangs.
constexpr std::int64_t time_to_read = 4 * hour;
// A sample, the 60 s that `on_fault` waits, and two probes.
constexpr std::int64_t time_to_requeue = 80;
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

// From the fault until the job has left its nodes.
std::int64_t time_to_leave(const Work& work, std::int64_t time_left, bool has_lasted, const Care& care) {
  if (care.on_fault == OnFault::requeue && work.requeueable && has_lasted) return std::min(time_left, time_to_requeue);
  if (work.id % hanging_jobs != 0) return std::min(time_left, time_to_die);
  return care.is_watched ? std::min(time_left, time_to_read) : time_left;
}

}  // namespace

JobEnd run_job(const Staging& staging, const Work& work, const std::vector<int>& nodes, std::int64_t now,
               const Care& care, Losses& losses) {
  std::int64_t end = now + work.length;
  if (!work.needs_rdma) return {end};
  int working = 0;
  bool hangs = false;
  for (int rail = 0; rail < staging.rails; ++rail) {
    const RailState state = state_of(staging, nodes, rail, now);
    hangs = hangs || (state.hangs && !care.is_corrected);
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
  if (end == now + work.length) return {end};

  bool has_lasted = false;
  for (int rail = 0; rail < staging.rails; ++rail)
    has_lasted = has_lasted || (state_of(staging, nodes, rail, now).works &&
                                !state_of(staging, nodes, rail, end + time_to_requeue).works);
  const std::int64_t wasted = time_to_leave(work, now + work.length - end, has_lasted, care);
  losses.interruptions +=
      node_hours(work.nodes, static_cast<double>(std::min(end - now, work_since_checkpoint) + wasted));
  return {end + wasted, false, end};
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
