#include "core/policy/drains/draining.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/decide/ruling.hpp"
#include "core/policy/drains/drain_lock.hpp"

namespace fabric_check {
namespace {

// With more nodes than this, the census tells which nodes are under maintenance. The nodes are assumed to be in service
// until the node table is fetched, which happens before any drain.
constexpr int most_nodes_looked_up = 16;
// If a cached census names at most this many nodes, they are looked up again, so that on a small cluster a resume
// counts at once.
constexpr std::size_t most_census_nodes_looked_up = 4;
constexpr std::chrono::seconds census_lifetime{300};
constexpr std::chrono::milliseconds first_lock_pause{100};
constexpr std::chrono::milliseconds longest_lock_pause{800};

// All that the controller has answered so far.
struct Answers {
  std::map<int, NodeState> nodes;
  std::optional<Census> census;
  bool holds_lock = false;
};

// Counts the nodes in the census, and the nodes on which this check saw the fault twice. The latter may not have
// written their marks to Slurm yet.
int nodes_with_fault(const Hearing& hearing, const Census& census, const std::string& code) {
  const auto has_it = [&](const Sighting& seen) {
    return seen.finding.code == code && seen.twice && !seen.excuse &&
           site_drains_for(hearing.config.policy, code, seen.loss);
  };
  const Hosts sighted = hosts_of(hearing.hosts, ranks_where(hearing.sightings, has_it));
  std::set<std::string> nodes{sighted.begin(), sighted.end()};
  if (const auto known = census.faulty.find(code); known != census.faulty.end())
    nodes.insert(known->second.begin(), known->second.end());
  return static_cast<int>(nodes.size());
}

Grouped<Ruling> rulings_on(const Hearing& hearing, const Answers& answers, const RankSet& ranks) {
  Grouped<Ruling> rulings;
  for (const auto& [seen, sighted] : hearing.sightings) {
    if (sighted.within(ranks).empty()) continue;
    Surroundings around{.is_test = hearing.is_test,
                        .observing = hearing.config.mode == Mode::observe,
                        .holds_lock = answers.holds_lock,
                        .is_beside_job = hearing.is_beside_job};
    if (const auto& census = answers.census) {
      around.count = {allowed_drains(hearing.config.max_drained, census->cluster_size),
                      static_cast<int>(census->counted.size()), nodes_with_fault(hearing, *census, seen.finding.code)};
    }
    for (const int rank : sighted.within(ranks).list()) {
      around.switches = hearing.switches.state_for(rank);
      around.node = answers.nodes.contains(rank) ? std::optional{answers.nodes.at(rank)} : std::nullopt;
      add_to(rulings, rule(seen, around, hearing.config.policy), RankSet::of(rank));
    }
  }
  return rulings;
}

RankSet ranks_of(const Hearing& hearing) { return RankSet::all(static_cast<int>(hearing.hosts.size())); }

class Draining {
 public:
  Draining(const Hearing& hearing, Controller& controller, ActionLog& actions)
      : hearing_(hearing), controller_(controller), actions_(actions) {}

  void run(Time lock_deadline) {
    if (hearing_.config.max_drained.amount == 0) answers_.census.emplace();
    look_up_nodes(needing(Need::node));
    if (!needing(Need::count).empty()) answers_.census = recall_census();
    // A cached census can rule out a drain but cannot allow one, because other nodes may have used up the budget since.
    if (!(needing(Need::count).empty() && needing(Need::lock).empty()) && !has_counted_ && !count_drains()) return;
    const RankSet due = needing(Need::lock);
    if (due.empty()) return;

    // Each reservation ends a backfill cycle, so take the lock only after a count has shown that the budget allows a
    // drain.
    const SwitchTree tree = controller_.switch_tree();
    DrainLock lock{controller_};
    if (!actions_.succeeded(wait_for(lock, hearing_.hosts[due.at(0)], lock_deadline)) || !count_drains()) return;
    for (const int rank : due.list()) drain_if_ruled(rank, lock, tree);
  }

 private:
  // Rules afresh on the nodes that are not drained yet.
  Grouped<Ruling> rule_again() {
    Grouped<Ruling> rulings = drains_;
    merge_into(rulings, rulings_on(hearing_, answers_, ranks_of(hearing_).without(ranks_in(drains_))));
    actions_.set_rulings(rulings);
    return rulings;
  }

  RankSet needing(Need need) {
    return ranks_where(rule_again(), [&](const Ruling& ruling) { return ruling.needs == need; });
  }

  void look_up_nodes(const RankSet& ranks) {
    if (ranks.size() > most_nodes_looked_up) return look_up_in_census(ranks);
    for (const int rank : ranks.list()) {
      const Result<PoolNode> node = controller_.load_node(hearing_.hosts[rank]);
      if (!node) return actions_.record(node.error());
      answers_.nodes[rank] = {node->in_service(), node->under_maintenance};
    }
  }

  void look_up_in_census(const RankSet& ranks) {
    const std::optional<Census> kept = controller_.recall_census();
    const Hosts listed = kept.value_or(Census{}).under_maintenance;
    const std::set<std::string> under_maintenance{listed.begin(), listed.end()};
    for (const int rank : ranks.list())
      answers_.nodes[rank] = {.under_maintenance = under_maintenance.contains(hearing_.hosts[rank])};
    if (!kept && !count_drains()) answers_.nodes.clear();
  }

  std::optional<Census> recall_census() {
    std::optional<Census> kept = controller_.recall_census();
    if (!kept) return kept;
    std::set<std::string> named{kept->counted.begin(), kept->counted.end()};
    for (const auto& [code, nodes] : kept->faulty) named.insert(nodes.begin(), nodes.end());
    if (named.size() > most_census_nodes_looked_up) return kept;
    std::vector<PoolNode> nodes;
    nodes.reserve(named.size());
    for (const std::string& name : named) nodes.push_back(controller_.load_node(name).value_or(PoolNode{}));
    Census fresh = take_census(nodes, hearing_.time);
    fresh.cluster_size = kept->cluster_size;
    return fresh;
  }

  bool count_drains() {
    const Result<std::vector<PoolNode>> pool = controller_.load_pool();
    if (!pool) return actions_.succeeded(tl::unexpected(pool.error()));
    std::map<std::string_view, NodeState> states;
    for (const PoolNode& node : *pool) states[node.name] = {node.in_service(), node.under_maintenance};
    for (auto& [rank, state] : answers_.nodes)
      state = states.try_emplace(hearing_.hosts[rank], NodeState{.in_service = false}).first->second;
    answers_.census = take_census(*pool, hearing_.time);
    has_counted_ = true;
    if (needing(Need::lock).empty()) {
      // Vary the lifetime by node, so that nodes that fetched the table together do not fetch it together again.
      controller_.keep_census(*answers_.census, census_lifetime + stagger(hearing_.hosts[0], census_lifetime / 2));
    }
    return true;
  }

  template <typename Span>
  static Span stagger(const std::string& node, Span most) {
    return Span{std::hash<std::string>{}(node) % most.count()};
  }

  Result<> wait_for(DrainLock& lock, const std::string& node, Time deadline) {
    for (auto pause = first_lock_pause;; pause = std::min(2 * pause, longest_lock_pause)) {
      const Result<bool> taken = lock.try_lock(node);
      if (taken.value_or(true)) return taken.map([](bool /*taken*/) {});
      const Duration wait = pause + stagger(node, first_lock_pause);
      if (controller_.now() + wait >= deadline)
        return tl::unexpected(fmt::format("drained nothing: another node holds the reservation {}", drain_lock_name));
      controller_.sleep_for(wait);
    }
  }

  [[nodiscard]] std::string lookalike_of(const Finding& finding, int rank, const SwitchTree& tree) const {
    const Lookalike lookalike = find_check(finding.code)->possible_drain().value().lookalike;
    if (lookalike == Lookalike::subnet_manager) return "the subnet manager";
    if (is_lost_echo(finding)) return hearing_.switches.lookalike_for(rank);
    const Switch* leaf = lookalike == Lookalike::leaf_switch ? leaf_of(tree, hearing_.hosts[rank]) : nullptr;
    return leaf == nullptr ? "" : leaf->noun() + " " + leaf->name;
  }

  void drain_if_ruled(int rank, const DrainLock& lock, const SwitchTree& tree) {
    Answers locked = answers_;
    locked.holds_lock = lock.surely_held();
    const Grouped<Ruling> rulings = rulings_on(hearing_, locked, RankSet::of(rank));
    const auto order = std::ranges::find(rulings, Action::drain, [](const auto& group) { return group.value.action; });
    if (order == rulings.end()) return;

    const Finding& finding = order->value.finding;
    const std::string& node = hearing_.hosts[rank];
    const std::string reason = drain_reason(finding, lookalike_of(finding, rank, tree));
    if (!actions_.succeeded(controller_.drain_node(node, reason))) return;
    answers_.census.value().counted.push_back(node);
    merge_into(drains_, rulings);
    rule_again();
    actions_.record(fmt::format("drained {}: {}", node, reason));
    controller_.notify({NoticeKind::drain, node, finding.code, finding.port, finding.message});
  }

  const Hearing& hearing_;
  Controller& controller_;
  ActionLog& actions_;
  Answers answers_;
  bool has_counted_ = false;
  Grouped<Ruling> drains_;  // All rulings on the nodes that have been drained.
};

}  // namespace

Grouped<Ruling> first_rulings(const Hearing& hearing) { return rulings_on(hearing, {}, ranks_of(hearing)); }

void rule_and_drain(const Hearing& hearing, Controller& controller, ActionLog& actions, Time lock_deadline) {
  Draining{hearing, controller, actions}.run(lock_deadline);
}

}  // namespace fabric_check
