#include "tests/simulator/fleet/other_sites.hpp"

#include <algorithm>

namespace fabric_check::simulator {
namespace {

constexpr std::int64_t port_check_interval = 5 * minute;
constexpr int failures_to_notice = 3;
constexpr std::int64_t time_to_respond = 4 * hour;

bool has_port_with(const Staging& staging, int node, std::int64_t time, Harm least) {
  for (int rail = 0; rail < staging.rails; ++rail) {
    const Spell* spell = staging.nodes[node].spell_on(rail, time);
    if (spell != nullptr && spell->harm >= least) return true;
  }
  return false;
}

struct Complaints {
  int failures = 0;
  std::int64_t answered = month;
};

}  // namespace

void run_other_month(const Staging& staging, OtherSite site, Losses& losses) {
  SchedulerState slurm;
  for (int node = 0; node < staging.size(); ++node) slurm.pool.push_back({"n" + std::to_string(node)});
  JobQueue queue{staging, slurm};
  std::vector<Complaints> complaints(staging.nodes.size());
  for (std::int64_t now = 0; now < month; now += scheduling_interval) {
    for (int node = 0; node < staging.size(); ++node) {
      if (!has_port_with(staging, node, now, Harm::cut_off)) complaints[node] = {};
      const std::int64_t last_look = now - node * std::int64_t{37} % port_check_interval;
      slurm.pool[node].drained = now >= complaints[node].answered ||
                                 (site == OtherSite::port_state && has_port_with(staging, node, last_look, Harm::init));
    }
    queue.start_jobs(now, true, [&](const Work& work, const std::vector<int>& nodes) {
      const JobEnd end = run_job(staging, work, nodes, now, {}, losses);
      for (const int node : end.failed_to_start ? nodes : std::vector<int>{}) {
        if (++complaints[node].failures == failures_to_notice) complaints[node].answered = end.time + time_to_respond;
      }
      return end.time;
    });
    count_idle_nodes(queue, now, losses);
  }
}

}  // namespace fabric_check::simulator
