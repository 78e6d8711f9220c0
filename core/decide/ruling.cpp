#include "core/decide/ruling.hpp"

#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

// Two nodes may have the same fault by chance.
constexpr int least_nodes_of_an_incident = 3;

bool site_marks(const Policy& policy, const std::string& code, Loss loss) {
  const Gravity least = loss == Loss::rail ? Gravity::warning : Gravity::error;
  return loss != Loss::quality && policy.gravity_of(code).value_or(least) >= least;
}

}  // namespace

bool site_drains_for(const Policy& policy, const std::string& code, Loss loss) {
  const Check* check = find_check(code);
  if (check == nullptr || !check->possible_drain()) return false;
  if (const auto gravity = policy.gravity_of(code)) return *gravity == Gravity::drain;
  return loss == Loss::node || (loss == Loss::rail && policy.on_degraded != OnDegraded::warn);
}

// The first line that applies gives the ruling. So a node is drained only if no earlier line spares it.
Ruling rule(const Sighting& seen, const Surroundings& around, const Policy& policy) {
  const auto leave = [&](Excuse excuse, Need needs = Need::nothing) {
    return Ruling{seen.finding, seen.loss, Action::none, excuse, needs};
  };
  const auto mark = [&](Excuse excuse, Need needs = Need::nothing) {
    return Ruling{seen.finding, seen.loss, Action::mark, excuse, needs};
  };
  const std::string& code = seen.finding.code;
  const bool site_drains = site_drains_for(policy, code, seen.loss);
  const Switches switches = is_lost_echo(seen.finding) ? around.switches : Switches::cleared;

  // Is there a fault, and is it this node's?
  if (!site_drains && !site_marks(policy, code, seen.loss)) return leave(Excuse::site_policy);
  if (seen.excuse && seen.excuse != Excuse::never_worked) return leave(*seen.excuse);
  if (seen.marked && !site_drains) return mark(Excuse::site_policy);
  if (!seen.twice) return leave(Excuse::seen_once, Need::round);
  if (switches == Switches::at_fault) return leave(Excuse::its_switch);
  if (!around.node) return mark(seen.excuse.value_or(Excuse::no_answer), Need::node);
  if (around.node->under_maintenance) return leave(Excuse::maintenance);

  // Is the fault a reason to drain the node?
  if (seen.excuse) return mark(*seen.excuse);
  if (switches == Switches::in_doubt && !seen.second_check) return mark(Excuse::maybe_its_switch);
  if (!site_drains) return mark(Excuse::site_policy);
  if (!around.node->in_service) return mark(Excuse::out_of_service);
  if (around.is_test) return mark(Excuse::test);
  // A job's user can decide when its watchers probe, and how much traffic the pings compete with.
  if (around.is_beside_job) return mark(Excuse::beside_job);
  const DrainWhen when = seen.second_check ? DrainWhen::now : find_check(code)->possible_drain().value().when;
  if (when == DrainWhen::on_second_check) return mark(Excuse::second_check);
  if (around.observing) return mark(Excuse::observing);

  // Can the cluster spare the node?
  if (!around.count) return mark(Excuse::no_answer, Need::count);
  const DrainCount& count = *around.count;
  if (count.allowed > 0 && count.with_same_fault >= least_nodes_of_an_incident && count.with_same_fault > count.allowed)
    return mark(Excuse::incident);
  if (count.used >= count.allowed) return mark(Excuse::budget);
  if (when == DrainWhen::unless_shared && seen.shared) return mark(Excuse::second_check);
  if (!around.holds_lock) return mark(Excuse::no_answer, Need::lock);
  return {seen.finding, seen.loss, Action::drain};
}

RankSet needing_a_round(const Grouped<Sighting>& sightings, const Policy& policy) {
  return ranks_where(sightings, [&](const Sighting& seen) { return rule(seen, {}, policy).needs == Need::round; })
      .without(unfit_nodes(sightings, policy));
}

RankSet unfit_nodes(const Grouped<Sighting>& sightings, const Policy& policy) {
  return ranks_where(sightings, [&](const Sighting& seen) {
    return seen.twice && !seen.excuse && site_drains_for(policy, seen.finding.code, seen.loss);
  });
}

}  // namespace fabric_check
