// Simulated nodes that run only health checks, through the real duties.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/duties/health_check.hpp"
#include "core/duties/telling.hpp"
#include "core/report/status/status_rows.hpp"
#include "tests/simulator/made_machine.hpp"
#include "tests/simulator/simulated_node.hpp"

namespace fabric_check::simulator {

class CheckedCluster {
 public:
  CheckedCluster(int size, int rails) : memories(size) {
    config.notify = "/usr/local/sbin/fabric-event";
    Hosts names;
    for (int node = 0; node < size; ++node) {
      names.push_back(fmt::format("n{}", node));
      MadeMachine& machine = machines.emplace_back(node);
      for (int rail = 0; rail < rails; ++rail) machine.add_infiniband({rail});
      healthy_.push_back(machine.inventory);
    }
    slurm = running_job(names, 0);
    drops.resize(size);
    check_all();
    slurm.calls.clear();
  }

  static std::string label(int rail) { return fmt::format("mlx5_{}:1", rail); }
  void take_down(int first, int count, int rail) {
    for (int node = first; node < first + count; ++node) machines[node].take_down(label(rail));
  }
  void repair() {
    for (std::size_t node = 0; node < machines.size(); ++node) machines[node].inventory = healthy_[node];
  }

  // As slurmd runs them: on all nodes at once. The processes that they leave behind come after.
  void check_all(std::int64_t later = 60) {
    now += later;
    for (int node = 0; node < std::ssize(machines); ++node) check_health(duty_of(node));
    for (int node = 0; node < std::ssize(machines); ++node) {
      for (const auto& lost_rails : std::exchange(memories[node].untold, {})) tell_site(duty_of(node), lost_rails);
    }
  }

  Duty duty_of(int node) {
    const auto controller = std::make_shared<Scheduler>(slurm, Time{});
    controller->wall_clock = now;
    return make_duty(
        slurm.pool[node].name, std::nullopt, config, memories[node],
        {.wall_clock = now, .boot = {"first", now}, .inventory = machines[node].inventory, .drops = drops[node]},
        controller);
  }

  [[nodiscard]] ClusterStatus status() const { return cluster_status(slurm.pool, {}, config, now, {}, slurm.tree); }

  // "STATE NODES CODES: DETAIL" for each.
  [[nodiscard]] Lines rows() const {
    Lines lines;
    for (const StatusRow& row : status_rows(status()))
      lines.push_back(fmt::format("{} {} {}: {}", row.state, row.nodes, fmt::join(row.codes, ","), row.detail));
    return lines;
  }

  // "EVENT NODES" for each since the last call.
  Lines notices() {
    Lines lines;
    for (const Notice& notice : std::exchange(slurm.notices, {}))
      lines.push_back(fmt::format("{} {}", name_of(notice.kind), notice.nodes));
    return lines;
  }

  int writes() { return std::exchange(slurm.calls["node comment"], 0) + std::exchange(slurm.calls["node weight"], 0); }

  Config config;
  std::vector<MadeMachine> machines;
  std::vector<NodeMemory> memories;
  std::vector<std::map<std::string, std::uint64_t>> drops;
  SchedulerState slurm;
  std::int64_t now = 10'000'000;

 private:
  std::vector<Inventory> healthy_;
};

}  // namespace fabric_check::simulator
