// Counts each node's lost rails, and turns their findings into errors if the node has lost more than half.
#include <fmt/format.h>

#include <map>
#include <set>

#include "core/checks/traffic/traffic.hpp"
#include "core/decide/evidence/evidence.hpp"
#include "core/decide/site_policy.hpp"

namespace fabric_check {
namespace {

using Labels = std::set<std::string>;

// One node's lost ports.
struct LostPorts {
  Labels all;
  Labels own;       // The ports whose loss has no excuse.
  Labels unlinked;  // The ports in `own` whose loss the node can see without a peer.
};

std::map<int, LostPorts> lost_ports_by_node(const Assessment& assessment) {
  std::map<int, LostPorts> lost;
  for (const auto& [finding, ranks] : assessment.findings) {
    if (!is_lost_rail(finding) || finding.severity != Severity::warning) continue;
    for (const int rank : ranks.list()) lost[rank].all.insert(finding.port);
  }
  for (const auto& [seen, ranks] : assessment.sightings) {
    if (seen.loss != Loss::rail || seen.excuse) continue;
    for (const int rank : ranks.list()) {
      lost[rank].own.insert(seen.finding.port);
      if (!is_lost_echo(seen.finding)) lost[rank].unlinked.insert(seen.finding.port);
    }
  }
  return lost;
}

Labels known_rails(const NodeView& node, Fabric fabric) {
  Labels rails;
  for (const auto* ports : {&node.ports, &node.missing}) {
    for (const PortView& port : *ports) {
      if (port.counts_for(fabric) && port.relied_on()) rails.insert(port.label());
    }
  }
  return rails;
}

struct FaultyNodes {
  int lost = 0;
  int rails = 0;
  bool by_own_fault = false;
  bool by_links_alone = false;
  bool operator==(const FaultyNodes&) const = default;
};

Grouped<FaultyNodes> faulty_nodes(const Grouped<NodeView>& nodes, Fabric fabric, const Assessment& assessment) {
  Grouped<FaultyNodes> faulty;
  for (const auto& [rank, lost] : lost_ports_by_node(assessment)) {
    const NodeView* node = lost.all.size() > 1 ? value_of(nodes, rank) : nullptr;
    const Labels rails = node == nullptr ? Labels{} : known_rails(*node, fabric);
    const auto count = [&](const Labels& labels) {
      return static_cast<int>(std::ranges::count_if(labels, [&](const auto& label) { return rails.contains(label); }));
    };
    const auto are_most = [&](const Labels& labels) { return 2 * count(labels) > std::ssize(rails); };
    if (!are_most(lost.all)) continue;
    add_to(faulty, {count(lost.all), static_cast<int>(rails.size()), are_most(lost.own), are_most(lost.unlinked)},
           RankSet::of(rank));
  }
  return faulty;
}

Finding as_error(Finding finding, const FaultyNodes& node) {
  finding.severity = Severity::error;
  finding.message += fmt::format("; the node has lost {} of its {} rails", node.lost, node.rails);
  return finding;
}

// A node that is drained for a link is resumed as soon as it passes alone, which proves nothing about lost echoes. So
// if the majority needs the lost echoes, only the lost echoes count against the node.
Sighting as_error(Sighting seen, const FaultyNodes& node) {
  if (seen.excuse || (is_lost_echo(seen.finding) ? node.by_own_fault : node.by_links_alone)) seen.loss = Loss::node;
  seen.finding = as_error(std::move(seen.finding), node);
  return seen;
}

template <typename Value>
Grouped<Value> with_errors(const Grouped<Value>& values, const Grouped<FaultyNodes>& faulty, const auto& is_rails) {
  Grouped<Value> all;
  for (const auto& [value, ranks] : values) {
    add_to(all, value, is_rails(value) ? ranks.without(ranks_in(faulty)) : ranks);
    for (const auto& [node, alike] : is_rails(value) ? faulty : Grouped<FaultyNodes>{})
      add_to(all, as_error(value, node), ranks.within(alike));
  }
  return all;
}

// A drain's reason names only one port, so add how many rails have the same fault.
Grouped<Sighting> with_counts(const Grouped<Sighting>& sightings, const Grouped<NodeView>& nodes, Fabric fabric) {
  const auto costs_node = [](const Sighting& seen) { return seen.loss == Loss::node && is_lost_rail(seen.finding); };
  std::map<std::pair<int, std::string>, int> counts;  // By node and code.
  for (const auto& [seen, ranks] : sightings) {
    for (const int rank : costs_node(seen) ? ranks.list() : std::vector<int>{}) ++counts[{rank, seen.finding.code}];
  }
  Grouped<Sighting> all;
  for (const auto& [seen, ranks] : sightings) {
    if (!costs_node(seen)) add_to(all, seen, ranks);
    for (const int rank : costs_node(seen) ? ranks.list() : std::vector<int>{}) {
      const int lost = counts[{rank, seen.finding.code}];
      Sighting counted = seen;
      if (lost > 1) {
        const int rails = std::max(lost, count_rails(*value_of(nodes, rank), fabric));
        counted.finding.observed += fmt::format(" on {} of {} rails", lost, rails);
      }
      add_to(all, counted, RankSet::of(rank));
    }
  }
  return all;
}

}  // namespace

void count_lost_rails(const Grouped<NodeView>& nodes, Fabric fabric, Assessment& assessment) {
  const Grouped<FaultyNodes> faulty = faulty_nodes(nodes, fabric, assessment);
  assessment.findings = with_errors(assessment.findings, faulty, [](const Finding& finding) {
    return is_lost_rail(finding) && finding.severity == Severity::warning;
  });
  assessment.sightings =
      with_errors(assessment.sightings, faulty, [](const Sighting& seen) { return seen.loss == Loss::rail; });
  assessment.sightings = with_counts(assessment.sightings, nodes, fabric);
}

}  // namespace fabric_check
