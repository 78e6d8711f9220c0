// Turns failed TCP connections and duplicate addresses into facts for the checks.
#include <algorithm>
#include <set>

#include "core/checks/itself/itself.hpp"
#include "core/decide/blame.hpp"
#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {
namespace {

using Links = std::vector<Link>;

bool lost_connections(const EdgeResult& result) { return result.connections_failed > 0 || result.large_segments_lost; }

RankSet ends_of(const Links& links, int Link::*end) {
  RankSet ranks;
  for (const Link& link : links) ranks.insert(link.*end);
  return ranks;
}

// Sums the losses of the links. The result names both ends of every link.
ConnectionLoss sum_of(const Links& links) {
  ConnectionLoss loss;
  for (const Link& link : links) {
    const EdgeResult& result = *link.result;
    loss.passed += result.connections_passed;
    loss.failed += result.connections_failed;
    loss.cut = loss.cut || result.connections_passed == 0;
    loss.large = loss.large || result.large_segments_lost;
    if (loss.error.empty()) loss.error = result.connection_error;
    loss.ranks.insert(link.prober);
    loss.ranks.insert(link.target);
  }
  return loss;
}

ConnectionLoss loss_of_node(int node, const Links& links, const std::string& which) {
  ConnectionLoss loss = sum_of(links);
  loss.ranks = RankSet::of(node);
  loss.which = which;
  loss.blamed = true;
  return loss;
}

// Blames each loss on a node where possible. A node may fail to accept connections, or fail to make them.
std::vector<ConnectionLoss> place_losses(const Evidence& evidence, const Links& failed) {
  std::vector<Meeting> incoming;
  std::vector<Meeting> outgoing;
  for (const Link& link : evidence.links) {
    const bool lost = lost_connections(*link.result);
    if (!lost && link.result->connections_passed == 0) continue;
    incoming.push_back({link.target, link.prober, !lost});
    outgoing.push_back({link.prober, link.target, !lost});
  }
  const auto anyone = [](int /*node*/) { return true; };
  const Blame deaf = assign_blame(incoming, anyone);
  const Blame mute = assign_blame(outgoing, anyone);

  std::map<int, Links> inward;
  std::map<int, Links> outward;
  Links unexplained;
  for (const Link& link : failed) {
    if (deaf.culprits.contains(link.target)) {
      inward[link.target].push_back(link);
    } else if (mute.culprits.contains(link.prober)) {
      outward[link.prober].push_back(link);
    } else {
      unexplained.push_back(link);
    }
  }

  const auto names = [&](const Links& links, int Link::*end) {
    return hosts_in_words(evidence.job.hosts, ends_of(links, end));
  };
  std::vector<ConnectionLoss> losses;
  losses.reserve(inward.size() + outward.size() + 1);
  for (const auto& [node, links] : inward)
    losses.push_back(loss_of_node(node, links, "from " + names(links, &Link::prober)));
  for (const auto& [node, links] : outward) {
    if (!inward.contains(node)) losses.push_back(loss_of_node(node, links, "to " + names(links, &Link::target)));
  }
  if (unexplained.empty()) return losses;
  const std::string from = names(unexplained, &Link::prober);
  const std::string to = names(unexplained, &Link::target);
  losses.emplace_back(sum_of(unexplained)).which = from == to ? "between " + from : "from " + from + " to " + to;
  return losses;
}

Grouped<std::string> bridge_addresses(const Summary& summary) {
  Grouped<std::string> addresses;
  for (const auto& [profile, ranks] : summary.profiles) {
    for (const std::string& address : profile.bridge_addresses) add_to(addresses, address, ranks);
  }
  std::erase_if(addresses, [](const Group<std::string>& group) { return group.ranks.size() < 2; });
  return addresses;
}

std::vector<DuplicateAddress> find_duplicates(const Evidence& evidence) {
  std::vector<DuplicateAddress> duplicates;
  for (const auto& [address, ranks] : bridge_addresses(evidence.round.summary))
    duplicates.push_back({address, ranks, true});
  for (const Link& link : evidence.links) {
    if (link.result->duplicate_address.empty()) continue;
    duplicates.emplace_back(DuplicateAddress{link.result->duplicate_address, RankSet::of(link.prober)})
        .ranks.insert(link.target);
  }
  return duplicates;
}

}  // namespace

void assess_connections(const Evidence& evidence, Assessment& assessment) {
  Links failed;
  for (const Link& link : evidence.links) {
    if (lost_connections(*link.result)) {
      failed.push_back(link);
    } else if (link.result->connections_passed == 0 && evidence.fabric == Fabric::tcp) {
      assessment.incomplete = true;
      assessment.report(incomplete_check("no TCP connection could be tried, for lack of files or of a free port"),
                        RankSet::of(link.prober));
    }
  }

  ConnectionLosses connections{.fabric = evidence.fabric,
                               .firewall_refuses = evidence.job.firewall_refuses,
                               .duplicates = find_duplicates(evidence)};
  if (!failed.empty()) {
    const auto connects = [](const Link& link) { return link.result->connections_passed > 0; };
    assessment.tcp_trouble = true;
    assessment.firewalled = std::none_of(evidence.links.begin(), evidence.links.end(), connects);
    if (assessment.firewalled) {
      connections.firewall = sum_of(failed);
    } else {
      connections.losses = place_losses(evidence, failed);
    }
  }
  run_checks(&Check::on_connections, connections, {}, assessment);
}

std::vector<std::string> duplicate_addresses(const Summary& summary) {
  std::set<std::string> addresses;
  for (const auto& [address, ranks] : bridge_addresses(summary)) addresses.insert(address);
  for (const auto& [result, ranks] : summary.edges) {
    if (!result.duplicate_address.empty()) addresses.insert(result.duplicate_address);
  }
  return {addresses.begin(), addresses.end()};
}

}  // namespace fabric_check
