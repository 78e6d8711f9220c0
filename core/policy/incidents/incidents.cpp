#include "core/policy/incidents/incidents.hpp"

#include <map>
#include <set>
#include <span>

#include "core/base/text.hpp"
#include "core/checks/traffic/traffic.hpp"
#include "core/policy/drains/census.hpp"
#include "core/policy/records/finding_marks.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t least_nodes = 3;

struct Case {
  const PoolNode* node = nullptr;
  Symptom symptom;
};
using Cases = std::vector<Case>;

// An incident with all of its cases, which are needed to find its switch.
struct IncidentCases {
  Incident incident;
  Cases cases;
};

// The name that at least four in five cases have, or an empty string.
std::string usual_name(const Cases& cases, const auto& name_of_case) {
  std::map<std::string, std::size_t> counts;
  for (const Case& one : cases) ++counts[name_of_case(one)];
  const auto usual =
      std::ranges::find_if(counts, [&](const auto& name) { return 5 * name.second >= 4 * cases.size(); });
  return usual == counts.end() ? "" : usual->first;
}

class IncidentSearch {
 public:
  IncidentSearch(const std::vector<PoolNode>& pool, const DrainBudget& budget, const SwitchTree& tree)
      : pool_(pool), budget_(allowed_drains(budget, static_cast<int>(pool.size()))), tree_(tree) {}

  std::vector<Incident> run() {
    std::map<std::tuple<bool, std::string, std::string>, Cases> by_symptom;
    for (const PoolNode& node : pool_) {
      ++nodes_of_kind_[node.kind];
      for (const Symptom& symptom : symptoms_of(node))
        by_symptom[{symptom.loss == Loss::quality, std::string{symptom_of(symptom.code)}, symptom.place()}].push_back(
            {&node, symptom});
    }
    for (const auto& [key, cases] : by_symptom) {
      if (is_wide(cases)) {
        add(cases);
      } else {
        for (const Cases& burst : bursts_in(cases)) add(burst);
      }
    }
    std::vector<Incident> incidents;
    incidents.reserve(found_.size());
    for (const IncidentCases& found : found_) incidents.push_back(described(found));
    std::ranges::stable_sort(incidents, std::greater{}, [](const Incident& one) {
      return std::pair{one.loss, one.nodes.size()};
    });
    return incidents;
  }

 private:
  [[nodiscard]] int identical_nodes(const Cases& cases) const {
    std::set<std::string> kinds;
    int count = 0;
    for (const Case& one : cases) count += kinds.insert(one.node->kind).second ? nodes_of_kind_.at(one.node->kind) : 0;
    return count;
  }

  [[nodiscard]] bool is_wide(const Cases& cases) const {
    const auto count = std::ssize(cases);
    return (budget_ > 0 && count > budget_) || 10 * count > identical_nodes(cases);
  }

  static std::vector<Cases> bursts_in(Cases cases) {
    std::ranges::stable_sort(cases, {}, [](const Case& one) { return one.symptom.since; });
    std::vector<Cases> bursts;
    for (const Case& one : cases) {
      if (bursts.empty() || one.symptom.since - bursts.back().back().symptom.since > burst_seconds)
        bursts.emplace_back();
      bursts.back().push_back(one);
    }
    for (Cases& burst : bursts) std::ranges::sort(burst, {}, &Case::node);
    return bursts;
  }

  // If the same nodes have the same symptom on another rail, both rails belong to one incident.
  void add(const Cases& cases) {
    if (cases.size() < least_nodes) return;
    const Symptom& first = cases.front().symptom;
    Hosts nodes;
    for (const Case& one : cases) nodes.push_back(one.node->name);
    auto same = std::ranges::find_if(found_, [&](const IncidentCases& known) {
      return known.incident.code == symptom_of(first.code) && known.incident.nodes == nodes;
    });
    if (same == found_.end()) {
      same = found_.insert(same, {{.code = std::string{symptom_of(first.code)},
                                   .nodes = nodes,
                                   .identical_nodes = identical_nodes(cases),
                                   .is_wide = is_wide(cases)}});
    }
    if (!contains(same->incident.places, first.place())) same->incident.places.push_back(first.place());
    same->cases.insert(same->cases.end(), cases.begin(), cases.end());
  }

  Incident described(const IncidentCases& found) {
    Incident incident = found.incident;
    std::ranges::sort(incident.places, natural_less);
    std::vector<std::int64_t> times;
    for (const auto& [node, symptom] : found.cases) {
      if (symptom.code != symptom_of(symptom.code)) incident.code = symptom.code;
      incident.loss = std::max(incident.loss, symptom.loss);
      times.push_back(symptom.since);
    }
    std::ranges::sort(times);
    incident.began = times.at((least_nodes - 1) * incident.places.size());
    incident.last = times.back();
    for (const Case& one : std::span{found.cases}.first(incident.nodes.size())) {
      if (one.node->drained_by_us()) incident.drained.push_back(one.node->name);
    }
    incident.is_on_every_rail = incident.places.size() == rails_in(found.cases.front().node->marks()).size() &&
                                found.cases.front().symptom.rail;
    if (may_be_a_switch(incident.code)) incident.common_switch = common_switch(found.cases);
    return incident;
  }

  static bool may_be_a_switch(const std::string& code) {
    return is_lost_echo({.code = code}) || code.starts_with("link-") || code.starts_with("expect-");
  }

  std::string common_switch(const Cases& cases) {
    const std::string cabled = usual_name(cases, [](const Case& one) {
      return one.symptom.switch_port.substr(0, one.symptom.switch_port.rfind(" port "));
    });
    if (!cabled.empty()) return "switch " + cabled;
    if (leaves_.empty()) list_leaves();
    return usual_name(cases, [&](const Case& one) { return leaves_[one.node->name]; });
  }

  void list_leaves() {
    for (const Switch& one : tree_) {
      for (const std::string& host : one.children.empty() ? expand_hosts(one.nodes).value_or(Hosts{}) : Hosts{})
        leaves_[host] = one.noun() + " " + one.name;
    }
  }

  const std::vector<PoolNode>& pool_;
  int budget_;
  const SwitchTree& tree_;
  std::map<std::string, int> nodes_of_kind_;
  std::map<std::string, std::string> leaves_;  // By node.
  std::vector<IncidentCases> found_;
};

}  // namespace

std::vector<Symptom> symptoms_of(const PoolNode& node) {
  std::vector<Symptom> symptoms;
  if (node.vacant || node.under_maintenance) return symptoms;
  const Marks marks = node.marks();
  const std::vector<std::string> rails = rails_in(marks);
  const auto add = [&](const Mark& mark) {
    for (const std::string& port : ports_in(mark.port)) {
      const auto is_it = [&](const Symptom& known) {
        return symptom_of(known.code) == symptom_of(mark.code) && known.port == port;
      };
      if (std::ranges::any_of(symptoms, is_it)) continue;
      symptoms.push_back({mark.code, port, port.empty() ? std::nullopt : rank_of(rails, port), loss_shown_by(mark),
                          mark.time, switch_port_in(marks, port)});
    }
  };
  if (node.drained_by_us())
    add({std::string{marks::drained}, node.reason_time, std::string{node.our_check()->code}, node.our_port()});
  const auto is_on_probation_for = [&](const std::string& code) {
    return node.in_service() && std::ranges::count(marks_of_kind(marks, marks::probation), code, &Mark::code) > 0;
  };
  for (const Mark& mark : marks) {
    const bool is_relinked_rail = mark.kind == marks::degraded && is_relinked(marks, mark.port);
    if (mark.shows_open_fault() && mark.kind != marks::probation && !is_relinked_rail) add(mark);
    if (mark.shows_finding() && !is_on_probation_for(mark.code)) add(mark);
  }
  return symptoms;
}

bool Incident::has_symptom(const Symptom& symptom) const {
  return symptom_of(symptom.code) == symptom_of(code) && contains(places, symptom.place()) &&
         (loss != Loss::quality || symptom.loss == Loss::quality);
}

std::vector<Incident> find_incidents(const std::vector<PoolNode>& pool, const DrainBudget& budget,
                                     const SwitchTree& tree) {
  return IncidentSearch{pool, budget, tree}.run();
}

}  // namespace fabric_check
