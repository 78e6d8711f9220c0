#include "core/exchange/late_node.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

bool is_left_out_by_all(const Verdict& verdict, const std::string& label) {
  const auto has_it = [&](const Settlement& node) {
    return std::ranges::any_of(node.ports,
                               [&](const PortStatus& port) { return port.label() == label && port.role == Role::job; });
  };
  const auto uses_it = [&](const Settlement& node) { return contains(node.usable, label); };
  // At least two nodes must have the port. If only one node has it and leaves it out, the fault may be that node's own.
  return ranks_where(verdict.nodes, has_it).size() > 1 && ranks_where(verdict.nodes, uses_it).empty();
}

}  // namespace

Message farewell_of(const Verdict& verdict, int leader, int nodes) {
  const RankSet late =
      (verdict.decider ? verdict.silent : checks::node_silent.nodes_in(verdict.findings)).without(RankSet::of(leader));
  return {.kind = MessageKind::verdict,
          .from = leader,
          .leader = leader,
          .plan = Plan{.nodes = RankSet::all(nodes).without(late)},
          .verdict = verdict};
}

Settlement settle_late(const Verdict& verdict, Machine& machine) {
  if (!verdict.verified() || !verdict.choice) return {};
  std::vector<std::string> usable;
  for (const PortStatus& port : machine.settle(*verdict.choice, std::vector<std::string>{}).ports) {
    if (port.role == Role::job && port.state == PortState::active && !is_left_out_by_all(verdict, port.label()))
      usable.push_back(port.label());
  }
  return machine.settle(*verdict.choice, usable);
}

}  // namespace fabric_check
