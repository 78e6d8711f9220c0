#include "core/policy/drains/census.hpp"

#include <set>

#include "core/model/sighting.hpp"

namespace fabric_check {
namespace {

// With six hours, a wrong `expect` costs a cloud at most four budgets of instances a day.
constexpr std::int64_t recent_drain_seconds = std::int64_t{6} * 3600;

// Cards that were never cabled, and a rack that is out for repair, are no sign of an incident.
bool may_be_of_an_incident(const Mark& mark) {
  return mark.kind == marks::faulty && mark.subject != name_of(Excuse::never_worked) &&
         mark.subject != name_of(Excuse::out_of_service);
}

}  // namespace

int allowed_drains(const DrainBudget& budget, int cluster_size) {
  return budget.percent ? std::max(1, cluster_size * budget.amount / 100) : budget.amount;
}

bool counts_against_budget(const PoolNode& node, std::int64_t now) {
  return node.drained_by_us() || std::ranges::any_of(node.marks(), [&](const Mark& mark) {
           return mark.kind == marks::drained && std::abs(now - mark.time) < recent_drain_seconds;
         });
}

Census take_census(const std::vector<PoolNode>& pool, std::int64_t now) {
  Census census{static_cast<int>(pool.size())};
  for (const PoolNode& node : pool) {
    if (counts_against_budget(node, now)) census.counted.push_back(node.name);
    if (node.under_maintenance) census.under_maintenance.push_back(node.name);
    if (node.drained_by_us()) census.faulty[std::string{node.our_check()->code}].push_back(node.name);
    for (const Mark& mark : node.in_service() ? node.marks() : Marks{}) {
      if (may_be_of_an_incident(mark)) census.faulty[mark.code].push_back(node.name);
    }
  }
  return census;
}

}  // namespace fabric_check
