#include "core/policy/testing/sweeping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/checks/itself/itself.hpp"
#include "core/decide/conclusion.hpp"
#include "core/decide/decision.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t fewest_swept_at_once = 5;
// Just after a job's step is seen on a node, the controller may still show the node as idle.
constexpr std::chrono::seconds pause_for_a_job{2};
constexpr int most_tries_of_a_node = 5;

class Sweeping {
 public:
  Sweeping(const Sweep& sweep, Controller& clock) : sweep_(sweep), clock_(clock) {
    for (const std::string& name : sweep.nodes) tries_left_[name] = most_tries_of_a_node;
  }

  SweepResults run() {
    while (wait_for_turn()) {
      const ClusterView cluster = sweep_.look();
      const Hosts lot = next_lot(cluster);
      if (lot.empty()) break;
      test(cluster, lot);
    }
    SweepResults results;
    for (const std::string& name : sweep_.nodes) {
      if (const auto found = places_.find(name); found != places_.end()) {
        add_result(lots_[found->second.lot], found->second.place, results.tested);
      } else {
        results.left.push_back(name);
      }
    }
    const Hosts& tested = results.tested.hosts;
    Verdict& whole = results.tested.verdict;
    conclude(whole, {}, {}, false);
    whole.outcome = tested.empty() ? Outcome::ok : std::ranges::max(results.tested.outcomes);
    whole.coverage = fmt::format("{} of {} nodes, in a sweep", tested.size(), sweep_.nodes.size());
    return results;
  }

 private:
  struct Place {
    std::size_t lot = 0;
    int place = 0;
  };

  // Waits until the next check may start. Returns false if there is no time left for a check.
  bool wait_for_turn() {
    if (std::max(clock_.now(), next_turn_) + least_sweep_time > sweep_.end) return false;
    if (next_turn_ > clock_.now()) clock_.sleep_for(next_turn_ - clock_.now());
    return true;
  }

  // The next group of identical nodes. The group is in Slurm's order, which keeps the nodes of one switch together.
  [[nodiscard]] Hosts next_lot(const ClusterView& cluster) const {
    std::multimap<std::int64_t, std::string> by_age;
    for (const PoolNode& node : cluster.pool()) {
      if (node.is_free() && tries_left_.contains(node.name)) by_age.emplace(node.swept(), node.name);
    }
    Hosts oldest_first;
    for (const auto& [swept, name] : by_age) oldest_first.push_back(name);
    if (oldest_first.empty()) return {};
    Hosts lot = cluster.lots_of(oldest_first, at_once_).front();
    std::ranges::sort(lot, {}, [&](const std::string& name) { return cluster.find(name); });
    return lot;
  }

  void test(const ClusterView& cluster, const Hosts& lot) {
    std::set<std::string> put_off;
    const auto check = [&](const Hosts& hosts) {
      const bool has_turn = put_off.empty() && wait_for_turn();
      const std::optional<Verdict> verdict = has_turn ? sweep_.check(hosts) : std::nullopt;
      if (has_turn && (sweep_.reserves || !verdict))
        next_turn_ = clock_.now() + (sweep_.reserves ? pause_for_backfill : pause_for_a_job);
      if (!verdict) put_off.insert(hosts.begin(), hosts.end());
      return verdict.value_or(undecided(incomplete_check("it gave way"), RankSet::all(static_cast<int>(hosts.size()))));
    };
    TestResults& results = lots_.emplace_back(test_nodes(
        cluster, lot, {.config = sweep_.config, .most_at_once = lot.size(), .check = check, .is_sweep = true}));
    sweep_.after_lot(cluster, results);
    results.groups.clear();
    // A smaller group is less likely to be in the next job's way.
    at_once_ = std::clamp(put_off.empty() ? 2 * at_once_ : at_once_ / 2, fewest_swept_at_once, most_swept_at_once);

    for (int place = 0; place < std::ssize(lot); ++place) {
      const bool has_result = !put_off.contains(lot[place]) || results.outcomes[place] != Outcome::unknown;
      if (has_result) places_[lot[place]] = {lots_.size() - 1, place};
      if (has_result || --tries_left_.at(lot[place]) == 0) tries_left_.erase(lot[place]);
    }
    // Slurm would give the sweep no adapter on any other node of that kind either.
    const auto is_alike = [&](const auto& node) {
      return cluster.find(node.first) == nullptr || cluster.find(node.first)->kind == cluster.find(lot.front())->kind;
    };
    if (results.got_no_adapter) std::erase_if(tries_left_, is_alike);
  }

  static void add_result(const TestResults& results, int place, TestResults& all) {
    const int own = static_cast<int>(all.hosts.size());
    all.hosts.push_back(results.hosts[place]);
    all.outcomes.push_back(results.outcomes[place]);
    if (!all.verdict.choice) all.verdict.choice = results.verdict.choice;
    for (const auto& [finding, ranks] : within(results.verdict.findings, RankSet::of(place)))
      add_to(all.verdict.findings, finding, RankSet::of(own));
    if (const Settlement* node = value_of(results.verdict.nodes, place))
      add_to(all.verdict.nodes, *node, RankSet::of(own));
    for (const MeasuredPort& port : results.verdict.measured) {
      if (port.rank == place) all.verdict.measured.emplace_back(port).rank = own;
    }
  }

  const Sweep& sweep_;
  Controller& clock_;
  std::vector<TestResults> lots_;
  std::map<std::string, Place> places_;    // For the nodes that have a result.
  std::map<std::string, int> tries_left_;  // For the nodes that still need a result.
  std::size_t at_once_ = most_swept_at_once;
  Time next_turn_;
};

}  // namespace

SweepResults sweep_nodes(const Sweep& sweep, Controller& clock) { return Sweeping{sweep, clock}.run(); }

}  // namespace fabric_check
