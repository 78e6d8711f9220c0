#include "tests/simulator/fleet/queue.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "tests/simulator/fleet/hardware.hpp"

namespace fabric_check::simulator {
namespace {

constexpr double share_without_rdma = 0.3;
// An outage would otherwise refuse jobs without end.
constexpr std::ptrdiff_t most_waiting_jobs = 20;
constexpr std::int64_t never = 1000 * month;
// A start that is no further off than this does not wait for the next round of scheduling.
constexpr std::int64_t at_once = 5;

}  // namespace

JobQueue::JobQueue(const Staging& staging, SchedulerState& slurm)
    : staging_(staging), slurm_(slurm), busy_until_(staging.nodes.size()) {}

void JobQueue::note_busy_nodes(std::int64_t now) {
  for (int node = 0; node < staging_.size(); ++node) slurm_.pool[node].busy = busy_until_[node] > now;
}

int JobQueue::idle_nodes(std::int64_t now) const {
  return static_cast<int>(std::ranges::count_if(busy_until_, [&](std::int64_t end) { return end <= now; }));
}

Work JobQueue::draw_work(int most_nodes) {
  return {.id = next_id_++,
          .nodes = std::min(random_.between(2, random_.chance(0.1) ? 64 : 8), most_nodes),
          .length = scheduling_interval * random_.between(1, longest_job / scheduling_interval),
          .needs_rdma = !random_.chance(share_without_rdma) && most_nodes > 1,
          .requeueable = random_.chance(0.8)};
}

std::vector<int> JobQueue::nodes_for(const Hosts& excluded, std::int64_t free_by) const {
  std::vector<int> nodes;
  for (int node = 0; node < staging_.size(); ++node) {
    const PoolNode& state = slurm_.pool[node];
    const bool is_out = state.drained || state.down || state.absent || state.reserved || state.condemned;
    if (busy_until_[node] <= free_by && !is_out && !contains(excluded, state.name)) nodes.push_back(node);
  }
  return nodes;
}

// In a row or scattered, among the lightest. Where nodes are to spare, some jobs stand for those that have no choice.
std::vector<int> JobQueue::place(int count, std::vector<int> idle) {
  const auto weight_of = [&](int node) { return slurm_.pool[node].weight; };
  if (staging_.load == 1 || random_.chance(0.5)) {
    std::ranges::stable_sort(idle, {}, weight_of);
    idle.erase(std::ranges::upper_bound(idle, weight_of(idle[count - 1]), {}, weight_of), idle.end());
    if (weight_of(idle.front()) != weight_of(idle.back())) idle.resize(count);
  }
  const bool scattered = random_.chance(0.5);
  std::vector<int> nodes;
  for (int next = random_.below(static_cast<int>(idle.size()) - count + 1); std::ssize(nodes) < count;) {
    if (scattered) next = random_.below(static_cast<int>(idle.size()));
    nodes.push_back(idle[next]);
    idle.erase(idle.begin() + next);
  }
  std::ranges::sort(nodes);
  return nodes;
}

bool JobQueue::start(Work& work, const std::vector<int>& nodes, const Launch& launch) {
  const JobRecord fresh{.batch = true,
                        .requeueable = work.requeueable,
                        .leader = work.id,
                        .queued = {.nodes = work.nodes},
                        .id = work.id,
                        .priority = usual_priority};
  JobRecord& record = slurm_.other_jobs.try_emplace(work.id, fresh).first->second;
  record.running = true;
  record.pending = false;
  record.allocated.clear();
  for (const int node : nodes) record.allocated.push_back(slurm_.pool[node].name);
  record.batch_host = record.allocated.front();

  const std::optional<std::int64_t> end = launch(work, nodes);
  if (!end) {
    ++work.refusals;
    work.tried_nodes.insert(nodes.begin(), nodes.end());
    return false;
  }
  slurm_.other_jobs.erase(work.id);
  for (const int node : nodes) {
    busy_until_[node] = *end;
    slurm_.pool[node].busy = true;
  }
  return true;
}

bool JobQueue::start_on(const std::vector<int>& nodes, const Launch& launch) {
  Work work{.id = next_id_++, .nodes = static_cast<int>(nodes.size())};
  if (start(work, nodes, launch)) return true;
  refused_.push_back(work);
  return false;
}

JobQueue::Try JobQueue::retry(Work& work, std::int64_t now, std::int64_t end_by, const Launch& launch) {
  const JobRecord& record = slurm_.other_jobs.at(work.id);
  if (!record.pending || record.begin > month_begins + now + at_once || now + work.length > end_by) return Try::not_now;
  const std::vector<int> idle = nodes_for(record.queued.excluded, now);
  if (std::ssize(idle) < work.nodes) return Try::waits_for_nodes;
  return start(work, place(work.nodes, idle), launch) ? Try::started : Try::refused;
}

std::int64_t JobQueue::earliest_start(const Work& work, std::int64_t now) const {
  std::vector<std::int64_t> ends;
  for (const int node : nodes_for(slurm_.other_jobs.at(work.id).queued.excluded, now + longest_job))
    ends.push_back(busy_until_[node]);
  std::ranges::sort(ends);
  return std::ssize(ends) < work.nodes ? never : ends[work.nodes - 1];
}

std::int64_t JobQueue::restart_refused(std::int64_t now, const Launch& launch) {
  std::int64_t end_by = never;
  for (auto work = refused_.begin(); work != refused_.end();) {
    const Try tried = retry(*work, now, end_by, launch);
    if (tried == Try::waits_for_nodes) end_by = std::min(end_by, earliest_start(*work, now));
    if (tried == Try::started) work = refused_.erase(work);
    if (tried == Try::waits_for_nodes || tried == Try::not_now) ++work;
  }
  return end_by;
}

void JobQueue::start_jobs(std::int64_t now, bool takes_new_jobs, const Launch& launch) {
  note_busy_nodes(now);
  const auto kept_idle = static_cast<std::ptrdiff_t>((1 - staging_.load) * staging_.size());
  for (int tries = staging_.load == 1 ? staging_.size() : 1 + staging_.size() / 50;; --tries) {
    const std::int64_t end_by = restart_refused(now, launch);
    const std::vector<int> idle = nodes_for({}, now);
    const auto is_backing_off = [&](const Work& work) {
      return slurm_.other_jobs.at(work.id).begin > month_begins + now;
    };
    if (!takes_new_jobs || tries == 0 || std::ssize(idle) <= kept_idle ||
        std::ranges::count_if(refused_, is_backing_off) >= most_waiting_jobs)
      return;
    // The queue always has a job that fits.
    Work work = draw_work(static_cast<int>(idle.size()));
    work.length = std::min(work.length, end_by - now);
    if (!start(work, place(work.nodes, idle), launch)) refused_.push_back(work);
  }
}

}  // namespace fabric_check::simulator
