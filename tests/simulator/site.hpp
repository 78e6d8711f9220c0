// Made-up machines that run one job after another under the prolog, and remember what the real one would.
#pragma once

#include <functional>

#include "tests/simulator/made_machine.hpp"
#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {

struct Site {
  Site(int nodes, const std::function<void(MadeMachine&)>& equip);

  // With no `nodes`, on all in order.
  Run run_job(std::vector<int> nodes = {}, std::optional<Fabric> wanted = {});
  Verdict job(const std::vector<int>& nodes = {}, std::optional<Fabric> wanted = {}) {
    return run_job(nodes, wanted).enacted.at(0);
  }
  // It looks twice, and rules on nothing.
  Verdict health_check(int node);

  std::vector<MadeMachine> machines;
  Policy policy;
  std::int64_t now = 1'000'000;
};

}  // namespace fabric_check::simulator
