#include "core/policy/ledger/standing_findings.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/decide/load/load_review.hpp"
#include "core/decide/networks/views.hpp"
#include "core/decide/site_policy.hpp"
#include "core/observe/port_values.hpp"
#include "core/policy/ledger/records.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_observed_bytes = 120;

bool tells_why_unchecked(const Finding& finding) {
  return checks::settings_invalid.made(finding) || checks::check_incomplete.made(finding);
}

bool is_of_a_link(const std::string& code) { return shows_alone(code) && find_check(symptom_of(code))->loses_rail; }

// For a finding that compares the port with other ports, returns the port's own value. Empty for any other finding.
std::string compared_figure(const std::string& code, const PortView& port) {
  if (code == checks::mtu_differs.code) return std::to_string(port.mtu);
  const bool is_of_rate = code == checks::link_slow.code || code == checks::link_narrow.code;
  return is_of_rate ? fmt::format("{:g}x{}", port.rate_gbps, port.width) : "";
}

PortFinding port_finding(const Finding& finding, Depth depth, std::int64_t now) {
  const std::string observed = tells_why_unchecked(finding) || finding.observed.empty()
                                   ? finding.message
                                   : "observed " + finding.observed + ", expected " + finding.expected;
  // A suspect switch names no port, but costs the job a rail or more.
  Loss loss = is_lost_rail(finding) || checks::switch_suspect.made(finding) ? Loss::rail : Loss::quality;
  if (finding.severity == Severity::error || tells_why_unchecked(finding)) loss = Loss::node;
  return {finding.code, loss, printable(observed, max_observed_bytes), depth, now, now};
}

PortFinding found_again(PortFinding known, const PortFinding& found) {
  if (known.gone || found.loss < known.loss) {
    ++known.returns;
    known.changed = found.changed;
  }
  const bool is_news = known.gone || found.loss != known.loss || found.booting != known.booting;
  if (is_news && !known.comes_and_goes()) {
    PortFinding fresh = found;
    fresh.since = known.gone ? found.since : known.since;
    fresh.changed = known.changed;
    fresh.returns = known.returns;
    return fresh;
  }
  // Keep the code that a check of many nodes gave. A check of a few nodes cannot tell whether the others still have the
  // fault.
  if (found.code != symptom_of(found.code)) known.code = found.code;
  known.loss = std::max(known.loss, found.loss);
  known.depth = std::min(known.depth, found.depth);
  known.booting = known.booting && found.booting;
  known.figure = found.figure;
  known.gone = false;
  return known;
}

void enter_finding(PortRecord& record, const PortFinding& found) {
  const auto known = std::ranges::find_if(
      record.findings, [&](const PortFinding& one) { return symptom_of(one.code) == symptom_of(found.code); });
  if (known == record.findings.end()) return record.findings.push_back(found);
  *known = found_again(*known, found);
}

void show_gone(PortFinding& finding, std::int64_t now) {
  if (!std::exchange(finding.gone, true)) finding.changed = now;
}

void forget_returns(History& history, const auto& is_steady) {
  for (PortRecord& record : history.ports) {
    for (PortFinding& finding : record.findings) finding.returns = is_steady(finding) ? 0 : finding.returns;
    std::erase_if(record.findings, [&](const PortFinding& finding) { return finding.gone && is_steady(finding); });
  }
}

void forget_old_returns(History& history, std::int64_t now) {
  forget_returns(history, [&](const PortFinding& finding) { return now - finding.changed >= steady_after_seconds; });
}

// A check judges the counters as they were before the check. Judge them again, because the check's own sample may show
// more.
std::vector<Finding> counter_findings(const History& history, const Policy& policy, std::int64_t now) {
  Verdict verdict;
  for (const Finding& finding : judge_counter_events(rises_in(history), now)) {
    const auto is_rail = [&](const PortRecord& record) { return record.label == finding.port && record.rail; };
    if (std::ranges::any_of(history.ports, is_rail)) add_to(verdict.findings, finding, RankSet::of(0));
  }
  apply_policy(policy, verdict);
  std::vector<Finding> findings;
  for (const auto& [finding, ranks] : verdict.findings) {
    if (finding.severity != Severity::note) findings.push_back(finding);
  }
  return findings;
}

// Applies one check to the findings of one of its nodes.
class Looking {
 public:
  Looking(const NodeCheck& check, Occasion occasion, Reach reach, std::int64_t now)
      : check_(check), occasion_(occasion), reach_(reach), now_(now) {}

  History entered_in(History history, const Policy& policy) const {
    if (sees_own_network()) note_links(history);
    std::vector<Finding> found = own_findings();
    std::ranges::move(counter_findings(history, policy, now_), std::back_inserter(found));

    std::set<std::pair<std::string, std::string_view>> still_there;
    for (const Finding& finding : found) {
      for (std::string label : ports_in(finding.port)) {
        // A port that the node neither has nor misses gets no record. Its finding goes to the record with no label.
        if (port_named(node_, label) == nullptr) label.clear();
        enter_finding(record_named(history, label, checks::card_missing.made(finding)), as_found(finding, label));
        still_there.emplace(label, symptom_of(finding.code));
      }
    }
    for (PortRecord& record : history.ports) {
      for (PortFinding& finding : record.findings) {
        const bool is_muted = policy.gravity_of(finding.code).value_or(Gravity::warning) <= Gravity::note;
        if (!still_there.contains({record.label, symptom_of(finding.code)}) &&
            (is_muted || shows_gone(finding, record, history)))
          show_gone(finding, now_);
      }
    }
    // An administrator tests a node after its repair, so a passing test forgets the findings that are gone.
    if (occasion_ == Occasion::test && verdict_.verified())
      forget_returns(history, [](const PortFinding& finding) { return finding.gone; });
    return history;
  }

 private:
  [[nodiscard]] bool is_own(const Check& check) const { return check.nodes_in(verdict_.findings).has(check_.rank); }

  [[nodiscard]] bool has_sighting(const Finding& finding, const auto& holds) const {
    return ranks_where(verdict_.sightings,
                       [&](const Sighting& seen) {
                         return seen.finding.code == finding.code && seen.finding.port == finding.port && holds(seen);
                       })
        .has(check_.rank);
  }

  [[nodiscard]] bool is_to_stand(const Finding& finding) const {
    const Check* check = find_check(finding.code);
    // What a job finds on a fabric that it chose itself says nothing about the node.
    if (check == nullptr || finding.severity == Severity::note || choice_.detour) return false;
    if (check->is_of_one_job) return has_sighting(finding, [](const Sighting& /*any*/) { return true; });
    // With several nodes, a busy moment on any node can leave the check incomplete, so that says nothing about this
    // node.
    if (checks::check_incomplete.made(finding)) return check_.hosts.size() == 1;
    return !checks::switch_suspect.made(finding) || !verdict_.suspect_switch;
  }

  [[nodiscard]] std::vector<Finding> own_findings() const {
    std::vector<Finding> own;
    for (const auto& [finding, ranks] : verdict_.findings) {
      if (ranks.has(check_.rank) && is_to_stand(finding)) own.push_back(finding);
    }
    return own;
  }

  [[nodiscard]] PortFinding as_found(const Finding& finding, const std::string& label) const {
    const Check& check = *find_check(finding.code);
    Depth depth = depth_;
    if (check.needs_load() && !verdict_.measured.empty()) depth = Depth::measured;
    if (check.on_host != nullptr || check.on_counters != nullptr || check.on_gpus != nullptr) depth = Depth::alone;
    if (takes_peers_to_see(finding.code)) depth = Depth::with_peers;
    PortFinding found = port_finding(finding, depth, now_);
    found.booting = has_sighting(finding, [](const Sighting& seen) { return seen.excuse == Excuse::booting; });
    if (found.booting) found.loss = Loss::quality;
    if (const PortView* port = port_named(node_, label); port != nullptr)
      found.figure = compared_figure(finding.code, *port);
    if (checks::bandwidth_outlier.made(finding) || checks::card_slow.made(finding)) found.figure = finding.expected;
    if (const MeasuredPort* port = measured_port(label); port != nullptr && checks::cables_swapped.made(finding))
      found.figure = port->detail.far_end.switch_port();
    return found;
  }

  [[nodiscard]] bool sees_own_network() const {
    return verdict_.choice && check_.has_read_node() && !choice_.detour && !node_.guest;
  }

  // Returns null if the node neither has nor misses the record's port.
  [[nodiscard]] const PortView* port_of(const PortRecord& record) const {
    const std::vector<PortView>& ports = record.gone ? node_.missing : node_.ports;
    const auto found = std::ranges::find(ports, record.label, &PortFacts::label);
    return found == ports.end() ? nullptr : &*found;
  }

  void note_links(History& history) const {
    for (PortRecord& record : history.ports) {
      const PortView* port = port_of(record);
      if (port != nullptr && port->withheld()) continue;
      const bool is_rail = port != nullptr && port->counts_for(node_.fabric) && port->position >= 0;
      if (record.standing != Standing::unused) record.rail = is_rail ? std::optional{port->position} : std::nullopt;
      for (OpenFault& fault : record.faults)
        fault.relinked = is_of_a_link(fault.code) && port != nullptr && port->active();
    }
  }

  // Whether the check shows that a finding is gone. Call this only for a finding that the check did not make.
  [[nodiscard]] bool shows_gone(const PortFinding& finding, const PortRecord& record, const History& history) const {
    const PortView* port = port_of(record);
    if (port != nullptr && port->withheld()) return false;
    if (!sees_own_network() || verdict_.silent.has(check_.rank)) return false;
    if (port != nullptr ? port->ignored : record.gone) return true;
    if (finding.depth == Depth::measured) return load_shows_gone(finding, record);
    if (const Check* check = find_check(finding.code);
        check != nullptr && check->on_gpus != nullptr && !check_.inventory.gpus)
      return false;
    // Unused ports are no longer probed in full, so later checks do not repeat this finding even if it is still true.
    if (finding.code == checks::network_silent.code) return !has_unused_port(history);
    if (is_lost_echo({.code = finding.code}) && port != nullptr && !has_tried(*port, record)) return false;
    if (finding.code == checks::switch_suspect.code && reach_ == Reach::own_leaf) return false;
    if (finding.code == checks::memlock_low.code) return occasion_ == Occasion::users_job;
    // The port's value is unchanged, so this check may only have lacked a better port to compare it with.
    if (port != nullptr && !finding.figure.empty() && finding.figure == compared_figure(finding.code, *port))
      return occasion_ >= Occasion::test && check_.had_peers() && verdict_.verified();
    if (finding.depth == Depth::alone) return !is_own(checks::check_incomplete) || check_.had_peers();
    if (shows_alone(finding.code) &&
        (port != nullptr ? port->active() : finding.loss == Loss::node && passes_on_rdma()))
      return true;
    return depth_ >= finding.depth && (verdict_.verified() || has_named_the_cause(finding));
  }

  [[nodiscard]] bool load_shows_gone(const PortFinding& finding, const PortRecord& record) const {
    const MeasuredPort* port = measured_port(record.label);
    if (port == nullptr || !verdict_.verified()) return false;
    // A sweep may have too few nodes to judge this cable. An administrator's test is trusted, because it follows a
    // repair.
    if (finding.code == checks::cables_swapped.code)
      return finding.figure != port->detail.far_end.switch_port() ||
             (occasion_ == Occasion::test && port->has_identical_nodes);
    // Slow nodes go last, so they tend to be idle, and a sweep may compare them only with each other. So also compare
    // with the bandwidth that the finding expected.
    const double gbps = finding.code == checks::card_slow.code ? port->loopback_gbps : port->gbps;
    const bool is_still_slow = gbps < least_bandwidth_share * leading_number(finding.figure);
    return has_judged(*port, finding.code) && (!is_still_slow || occasion_ == Occasion::test);
  }

  // Returns null if the port was not measured.
  [[nodiscard]] const MeasuredPort* measured_port(const std::string& label) const {
    const auto found = std::ranges::find_if(verdict_.measured, [&](const MeasuredPort& port) {
      return port.rank == check_.rank && port.detail.label == label;
    });
    return found == verdict_.measured.end() ? nullptr : &*found;
  }

  // Whether this check really probed the port. The port's partner on the other node may be dead, or checks may have
  // stopped waiting for the port's rail.
  [[nodiscard]] bool has_tried(const PortView& port, const PortRecord& record) const {
    const Settlement* own = value_of(verdict_.nodes, check_.rank);
    return (own != nullptr && contains(own->usable, port.label())) ||
           (port.aside && record.standing != Standing::unused);
  }

  [[nodiscard]] bool has_unused_port(const History& history) const {
    return std::ranges::any_of(history.ports, [&](const PortRecord& record) {
      const PortView* port = port_of(record);
      return record.standing == Standing::unused && port != nullptr && !port->ignored && !node_.expect;
    });
  }

  [[nodiscard]] bool passes_on_rdma() const { return verdict_.verified() && node_.fabric != Fabric::tcp; }

  // An earlier check could not tell which of two nodes was at fault, and this check blames the fault on this node.
  [[nodiscard]] bool has_named_the_cause(const PortFinding& finding) const {
    return symptom_of(finding.code) == checks::pair_unreachable.code && is_own(checks::port_unreachable);
  }

  const NodeCheck& check_;
  Occasion occasion_;
  Reach reach_;
  std::int64_t now_;
  const Verdict& verdict_ = check_.verdict;
  Choice choice_ = verdict_.choice.value_or(Choice{});
  NodeView node_ = view_of(check_.profile, verdict_.choice);
  Depth depth_ = check_.had_peers() ? Depth::with_peers : Depth::alone;
};

}  // namespace

History with_findings(History history, const NodeCheck& check, Occasion occasion, Reach reach, const Policy& policy,
                      std::int64_t now) {
  return Looking{check, occasion, reach, now}.entered_in(with_obstacle(std::move(history), std::nullopt, now), policy);
}

History with_counter_findings(History history, const Policy& policy, std::int64_t now) {
  for (const Finding& finding : counter_findings(history, policy, now))
    enter_finding(record_named(history, finding.port), port_finding(finding, Depth::alone, now));
  return history;
}

History with_obstacle(History history, const std::optional<Finding>& obstacle, std::int64_t now) {
  forget_old_returns(history, now);
  // An edit of the settings is no flapping, however often it goes wrong.
  for (PortRecord& record : history.ports) {
    std::erase_if(record.findings, [&](const PortFinding& known) {
      return known.code == checks::settings_invalid.code &&
             (!obstacle || port_finding(*obstacle, Depth::alone, now).observed != known.observed);
    });
  }
  if (obstacle) enter_finding(record_named(history, ""), port_finding(*obstacle, Depth::alone, now));
  return history;
}

const PortFinding* slowing_finding(const PortRecord& record) {
  const auto found = std::ranges::find_if(record.findings, [](const PortFinding& one) {
    const Check* check = find_check(one.code);
    return !one.gone && check != nullptr && check->slows_jobs;
  });
  return found == record.findings.end() || record.gone ? nullptr : &*found;
}

const PortFinding* finding_like(const PortRecord& record, std::string_view code) {
  const auto found = std::ranges::find_if(
      record.findings, [&](const PortFinding& one) { return symptom_of(one.code) == symptom_of(code); });
  return found == record.findings.end() ? nullptr : &*found;
}

}  // namespace fabric_check
