#include "core/policy/testing/node_tests.hpp"

#include <fmt/format.h>

#include <deque>
#include <utility>

#include "core/base/text.hpp"
#include "core/checks/access/access.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/ruling.hpp"
#include "core/decide/site_policy.hpp"
#include "core/policy/partition_settings.hpp"

namespace fabric_check {
namespace {

constexpr int most_changes_of_partners = 2;

struct Lot {
  Hosts targets;
  int changes_of_partners = 0;
};

// Whether the test ran on something other than the node's own fabric.
bool missed_the_fabric(const Verdict& verdict) {
  const auto shows_it = [](const Finding& finding) {
    return checks::no_common_fabric.made(finding) || checks::network_silent.made(finding);
  };
  return !ranks_where(verdict.findings, shows_it).empty();
}

// A test corrects nothing. So report each of the user's values that a checked job would have had corrected.
Grouped<Finding> failing_values(const Verdict& verdict) {
  Grouped<Finding> findings;
  for (const auto& [node, ranks] : verdict.nodes) {
    for (const Change& change : node.changes) {
      if (change.routine || (!change.old_value && !change.outranks_file)) continue;
      const std::string setting = change.name + (change.old_value ? "=" + *change.old_value : ", in a settings file,");
      add_to(findings,
             failing_setting(setting, "needs correcting: " + change.reason,
                             "change it as 'fabric-check env' does on that node"),
             ranks);
    }
  }
  return findings;
}

// Leaves out shares of a GPU, because a job cannot ask for both shares and the whole GPU.
std::vector<std::string> whole_devices(std::string_view gres) {
  std::vector<std::string> devices;
  for (std::string_view entry : split(gres, ',')) {
    // The sockets in "gpu:8(S:0,2)" may have commas too.
    entry = entry.substr(0, entry.find('('));
    const bool is_share = entry.starts_with("mps:") || entry.starts_with("shard:");
    if (contains(entry, ':') && !is_share && entry.find(":no_consume") == std::string::npos)
      devices.emplace_back(entry);
  }
  return devices;
}

class Testing {
 public:
  Testing(const ClusterView& cluster, const Hosts& targets, const NodeTests& tests)
      : cluster_(cluster), tests_(tests), results_{targets, std::vector<Outcome>(targets.size(), Outcome::unknown)} {
    for (std::size_t index = 0; index < targets.size(); ++index) places_[targets[index]] = static_cast<int>(index);
  }

  TestResults run() && {
    Hosts free;
    for (const std::string& name : results_.hosts) {
      const PoolNode& node = *cluster_.find(name);
      if (node.absent || node.busy) {
        leave_unknown(name, node.absent ? "it does not respond, or is powered down" : "a job runs there",
                      "test it once it is up and idle");
        ++done_;
      } else {
        free.push_back(name);
      }
    }
    for (Hosts& lot : cluster_.lots_of(free, tests_.most_at_once)) waiting_.push_back({std::move(lot)});
    for (; !waiting_.empty(); waiting_.pop_front()) {
      test(waiting_.front());
      tests_.progress(done_);
    }
    Verdict& whole = results_.verdict;
    conclude(whole, {}, {}, false);
    whole.outcome = *std::max_element(results_.outcomes.begin(), results_.outcomes.end());
    whole.coverage = fmt::format("{} of {} nodes, {}", free.size(), results_.hosts.size(),
                                 tests_.job.empty() ? "outside any job" : "in job " + tests_.job);
    return std::move(results_);
  }

 private:
  void test(const Lot& lot) {
    Hosts partners = cluster_.partners_for(lot.targets, shunned_);
    std::sort(partners.begin(), partners.end(), natural_less);
    Hosts hosts = lot.targets;
    hosts.insert(hosts.end(), partners.begin(), partners.end());
    const TestedGroup& group = results_.groups.emplace_back(TestedGroup{hosts, tests_.check(hosts)});
    const RankSet everyone = RankSet::all(static_cast<int>(hosts.size()));
    const RankSet targets = RankSet::all(static_cast<int>(lot.targets.size()));
    const RankSet spoilers = spoilers_in(group.verdict).within(everyone);
    if (spoilers.empty()) return accept(group, targets);
    if (tests_.job.empty() && !checks::device_cgroup.nodes_in(group.verdict.findings).empty()) {
      for (const std::string& name : lot.targets)
        leave_unknown(name, "Slurm gives a test no adapter that is a GRES",
                      tests_.is_sweep ? "run 'fabric-check test --full', which takes a job of its own"
                                      : "resume it without --verify, and let a job try it");
      done_ += lot.targets.size();
      results_.got_no_adapter = true;
      return;
    }

    const bool pinned = spoilers != everyone || !checks::switch_suspect.nodes_in(group.verdict.findings).empty();
    if (!pinned && lot.targets.size() > 1 && group.verdict.decider) {
      const auto middle = lot.targets.begin() + std::ssize(lot.targets) / 2;
      const std::string code = group.verdict.findings.front().value.code;
      for (const std::string& name : lot.targets) shared_faults_.emplace(name, code);
      waiting_.push_back({{lot.targets.begin(), middle}});
      waiting_.push_back({{middle, lot.targets.end()}});
      return;
    }
    const bool blames_only_partners = spoilers.within(targets).empty();
    if (!pinned || (blames_only_partners && lot.changes_of_partners == most_changes_of_partners))
      return accept(group, targets);
    for (const std::string& name : hosts_of(hosts, spoilers)) shunned_.insert(name);
    accept(group, spoilers.within(targets));
    const Hosts rest = hosts_of(hosts, targets.without(spoilers));
    if (!rest.empty()) waiting_.push_back({rest, lot.changes_of_partners + (blames_only_partners ? 1 : 0)});
  }

  void accept(const TestedGroup& group, const RankSet& ranks) {
    if (ranks.empty()) return;
    Verdict verdict = group.verdict;
    // All targets of a group are in the same partitions.
    Policy policy = strictest_settings(tests_.config, cluster_.partitions_of(group.hosts.front())).policy;
    // A resume resets the counts, so drops and errors from before a repair must not block the resume.
    for (const Check* check : tests_.before_resume ? all_checks() : std::span<const Check* const>{}) {
      if (check->on_counters != nullptr) policy.findings[std::string{check->code}] = Gravity::note;
    }
    if (!tests_.job.empty()) merge_into(verdict.findings, failing_values(verdict));
    apply_policy(policy, verdict);
    const RankSet would_not_stay = ranks_where(verdict.findings, [&](const Finding& finding) {
      return finding.severity != Severity::note && is_lost_rail(finding) &&
             site_drains_for(policy, finding.code, Loss::rail);
    });
    if (!results_.verdict.choice) results_.verdict.choice = verdict.choice;
    const RankSet spoilers = spoilers_in(group.verdict);
    const RankSet unfit =
        unfit_nodes(verdict.sightings, policy).without(checks::switch_suspect.nodes_in(verdict.findings));
    for (const int rank : ranks.list()) {
      const std::string& name = group.hosts[rank];
      const RankSet place = RankSet::of(places_[name]);
      Severity worst = Severity::note;
      for (const auto& [finding, named] : verdict.findings) {
        if (!named.has(rank)) continue;
        add_to(results_.verdict.findings, finding, place);
        worst = std::max(worst, finding.severity);
      }
      if (const Settlement* own = value_of(verdict.nodes, rank))
        add_to(results_.verdict.nodes, Settlement{.ports = own->ports, .usable = own->usable, .rails = own->rails},
               place);
      for (const MeasuredPort& port : verdict.measured) {
        if (port.rank == rank) results_.verdict.measured.emplace_back(port).rank = places_[name];
      }
      ++done_;
      Outcome& outcome = results_.outcomes[places_[name]];
      if (worst == Severity::error || unfit.has(rank)) {
        outcome = Outcome::failed;
      } else if (group.hosts.size() == 1 && !tests_.is_sweep) {
        const auto shared = shared_faults_.find(name);
        const std::string earlier =
            shared == shared_faults_.end() ? "" : "; with the other nodes of this test it had " + shared->second;
        leave_unknown(name, "no idle, healthy node was free to test it against" + earlier, "test it again once one is");
      } else if (would_not_stay.has(rank)) {
        leave_unknown(name, "a rail is lost, and the test cannot tell whose fault that is",
                      "test it when two more nodes are idle");
      } else if (missed_the_fabric(verdict)) {
        leave_unknown(name, "the test did not run on the node's own fabric", "test it when an identical node is idle");
      } else if (!spoilers.empty() && !spoilers.has(rank)) {
        leave_unknown(name, "its partners have faults of their own: " + fold_hosts(hosts_of(group.hosts, spoilers)),
                      "test those first");
      } else if (group.verdict.outcome != Outcome::unknown) {
        outcome = worst == Severity::warning ? Outcome::warning : Outcome::ok;
      }
    }
  }

  void leave_unknown(const std::string& name, const std::string& why, const char* remedy) {
    Finding finding = incomplete_check(why);
    finding.message = "not tested: " + why;
    finding.remedy = remedy;
    add_to(results_.verdict.findings, finding, RankSet::of(places_[name]));
  }

  const ClusterView& cluster_;
  const NodeTests& tests_;
  TestResults results_;
  std::map<std::string, int> places_;  // Each target's index in `results_.hosts`.
  std::deque<Lot> waiting_;
  std::set<std::string> shunned_;
  std::map<std::string, std::string> shared_faults_;  // By target: the finding for which its group was first split.
  std::size_t done_ = 0;
};

}  // namespace

TestResults test_nodes(const ClusterView& cluster, const Hosts& targets, const NodeTests& tests) {
  return Testing{cluster, targets, tests}.run();
}

RankSet spoilers_in(const Verdict& verdict) {
  return ranks_where(verdict.findings, [](const Finding& finding) {
    const bool spoils = is_lost_rail(finding) || checks::node_silent.made(finding) ||
                        checks::check_incomplete.made(finding) || checks::device_unusable.made(finding) ||
                        checks::switch_suspect.made(finding);
    return finding.severity == Severity::error || (spoils && finding.severity == Severity::warning);
  });
}

ClusterView view_of_job(const Hosts& hosts, const std::string& partition) {
  std::vector<PoolNode> pool;
  pool.reserve(hosts.size());
  for (const std::string& host : hosts) pool.push_back({.name = host});
  return {std::move(pool), {{partition, hosts}}, {}};
}

std::string common_gres(const ClusterView& cluster, const Hosts& hosts) {
  std::vector<std::string> common = whole_devices(cluster.find(hosts.front())->gres);
  for (const std::string& host : hosts) {
    const std::vector<std::string> own = whole_devices(cluster.find(host)->gres);
    std::erase_if(common, [&](const std::string& one) { return !contains(own, one); });
  }
  return join(common, ",");
}

}  // namespace fabric_check
