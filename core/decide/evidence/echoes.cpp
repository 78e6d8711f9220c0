// Turns lost RDMA pings into facts about ports, nodes and the fabric.
#include <algorithm>
#include <bit>
#include <set>

#include "core/checks/check.hpp"
#include "core/decide/blame.hpp"
#include "core/decide/evidence/evidence.hpp"

namespace fabric_check {
namespace {

// The results of one node's ports, over all of the node's links.
struct EchoRecord {
  PortMask probed = 0;
  PortMask passed = 0;
  PortMask passed_small = 0;
  PortMask lost_once = 0;
  RankSet partners;
  RankSet subnet_mates;

  [[nodiscard]] PortMask dead() const { return probed & ~passed; }
};

class Echoes {
 public:
  explicit Echoes(const Evidence& evidence) : evidence_(evidence) {
    for (const Link& link : evidence.links) {
      const EdgeResult& result = *link.result;
      if (!evidence.view.has_echoes(result)) continue;
      links_.push_back(link);
      outage_ = outage_ || result.all_fell_silent;
      routed_ = routed_ || result.routed;
      record(link.prober, link.target, result.prober, result);
      record(link.target, link.prober, result.target, result);
    }
  }

  void assess(Assessment& assessment) {
    assessment.lossy.merge(losses_.lossy);
    if (losses_.lossy.empty()) return;
    const Grouped<Finding> mismatches = addressing_mismatches(evidence_.view.nodes, evidence_.fabric);
    merge_into(assessment.findings, mismatches);
    misconfigured_ = ranks_in(mismatches);

    const Blame blame = assign_blame(meetings_, [&](int node) { return is_sound(node); });
    split_ = std::any_of(meetings_.begin(), meetings_.end(), [&](const Meeting& meeting) {
      return !meeting.passed && !blame.isolated.has(meeting.node) && !blame.isolated.has(meeting.partner);
    });
    for (const auto& [node, partners] : blame.culprits) find_dead_ports(node, true);
    find_cut_pairs(blame);
    for (const auto& [node, own] : records_) {
      if (own.passed != 0) find_dead_ports(node, witnesses_against(node).size() >= 2);
    }

    const std::vector<DeadPort>& dead = losses_.dead_ports;
    const auto& apart = losses_.apart;
    const bool refused = assessment.failed() || !losses_.cut_pairs.empty() ||
                         std::any_of(apart.begin(), apart.end(), [](const NodeApart& node) { return node.fatal; }) ||
                         std::any_of(dead.begin(), dead.end(), [](const DeadPort& port) { return port.fatal; });
    losses_.no_common_rail = evidence_.no_common_rail && !refused;
    if (mismatches.empty() && dead.empty() && apart.empty() && losses_.cut_pairs.empty() && !losses_.no_common_rail)
      find_partial_losses();
    run_checks(&Check::on_echoes, losses_, losses_.lossy, assessment);
  }

 private:
  void record(int node, int partner, const EndResult& end, const EdgeResult& result) {
    EchoRecord& own = records_[node];
    own.probed |= end.probed;
    own.passed |= end.passed();
    own.passed_small |= end.small_only;
    own.lost_once |= end.lost;
    own.partners.insert(partner);
    if (!result.subnets_differ) own.subnet_mates.insert(partner);
    if (result.has_loss()) losses_.lossy.insert(node);
    meetings_.push_back({node, partner, result.carries_traffic()});
  }

  // If the job was given only some of a node's ports, those may be on other rails than its ports on another node.
  [[nodiscard]] bool has_withheld_ports(int node) const {
    const auto& ports = evidence_.nodes[node]->ports;
    return std::any_of(ports.begin(), ports.end(),
                       [&](const PortView& port) { return port.counts_for(evidence_.fabric) && port.withheld(); });
  }

  [[nodiscard]] bool has_shared_bond(int node) const {
    const auto& ports = evidence_.nodes[node]->ports;
    return std::any_of(ports.begin(), ports.end(), [&](const PortView& port) {
      return port.counts_for(evidence_.fabric) && port.use == PortUse::shared_bond;
    });
  }

  // Whether the node is healthy. If a node lacks a rail itself, its losses are no evidence against another node's port.
  [[nodiscard]] bool is_sound(int node) const {
    if (records_.at(node).dead() != 0 || has_withheld_ports(node)) return false;
    const auto& ports = evidence_.nodes[node]->ports;
    return std::none_of(ports.begin(), ports.end(), [&](const PortView& port) {
      return port.counts_for(evidence_.fabric) && !port.ready_for(evidence_.fabric) && port.relied_on();
    });
  }

  [[nodiscard]] RankSet partners_with_as_many_ports(int node) const {
    const EchoRecord& own = records_.at(node);
    RankSet found;
    for (const int partner : own.partners.list()) {
      if (std::popcount(records_.at(partner).probed) >= std::popcount(own.probed)) found.insert(partner);
    }
    return found;
  }

  [[nodiscard]] RankSet witnesses_against(int node) const {
    RankSet witnesses;
    if (records_.at(node).dead() == 0) return witnesses;
    for (const int partner : partners_with_as_many_ports(node).list()) {
      if (is_sound(partner)) witnesses.insert(partner);
    }
    return witnesses;
  }

  // In each of these cases, pings can be lost although every port works.
  [[nodiscard]] std::optional<Excuse> excuse_for(int node, bool has_witnesses, bool apart) const {
    if (apart || has_shared_bond(node) || misconfigured_.has(node)) return Excuse::addressing;
    if (split_ || outage_) return Excuse::outage;
    if (has_withheld_ports(node)) return Excuse::withheld;
    // A partner that is still resolving the node's address can neither ping the node nor answer it.
    if (!has_witnesses || evidence_.still_tried.has(node)) return Excuse::unclear;
    // The node did get an echo. Its only partner on the same side of a cut may have failed to report.
    if (records_.at(node).passed == 0 && evidence_.round.summary.answered.has(node)) return Excuse::unclear;
    return std::nullopt;
  }

  void find_dead_ports(int node, bool has_witnesses) {
    const EchoRecord& own = records_.at(node);
    const NodeView& profile = *evidence_.nodes[node];
    // If no partner has as many ports, the loss comes from the partners' missing ports and is reported on the partners.
    if (own.dead() == 0 || (!has_witnesses && partners_with_as_many_ports(node).empty())) return;
    const bool apart = own.subnet_mates.empty() && !routed_;
    if (apart && own.passed == 0 && traits_of(evidence_.fabric).has_subnet_manager()) {
      // The node's ports may work well on their own island, so do not report them as dead.
      losses_.apart.push_back({node, own.partners, true});
      return;
    }
    if (apart) losses_.apart.push_back({node, own.partners});

    const bool breaks_expect = profile.expects(evidence_.fabric) && std::popcount(own.passed) < profile.expect->ports;
    const bool fatal = own.passed == 0 || breaks_expect;
    for (std::size_t index = 0; index < profile.ports.size(); ++index) {
      if ((own.dead() & port_bit(index)) == 0) continue;
      losses_.dead_ports.push_back({.node = node,
                                    .port = &profile.ports[index],
                                    .partners = own.partners,
                                    .passes_small = (own.passed_small & port_bit(index)) != 0,
                                    .has_witnesses = has_witnesses,
                                    .fatal = fatal,
                                    .excuse = excuse_for(node, has_witnesses, apart)});
    }
  }

  void find_cut_pairs(const Blame& blame) {
    std::set<std::pair<int, int>> pairs;
    bool pass_small = true;
    for (const Link& link : links_) {
      if (link.result->carries_traffic() || blame.culprits.contains(link.prober) ||
          blame.culprits.contains(link.target))
        continue;
      if (pairs.empty() && link.result->subnets_differ && !routed_)
        losses_.apart.push_back({link.prober, RankSet::of(link.target)});
      pairs.insert(std::minmax(link.prober, link.target));
      pass_small = pass_small && link.result->prober.small_only != 0;
    }
    for (const auto& [first, second] : pairs) losses_.cut_pairs.emplace_back(RankSet::of(first)).insert(second);
    losses_.cuts_pass_small = pass_small;
    losses_.cuts_are_widespread = blame.widespread;
  }

  void find_partial_losses() {
    for (const auto& [node, own] : records_) {
      const std::vector<PortView>& ports = evidence_.nodes[node]->ports;
      for (std::size_t index = 0; index < ports.size(); ++index) {
        if ((own.lost_once & port_bit(index)) != 0) losses_.partly_lost.emplace_back(node, &ports[index]);
      }
    }
  }

  const Evidence& evidence_;
  EchoLosses losses_{evidence_.job.hosts, evidence_.fabric};
  std::vector<Link> links_;
  std::vector<Meeting> meetings_;
  std::map<int, EchoRecord> records_;
  RankSet misconfigured_;
  // Two nodes fail with each other, but each passes with other nodes. The fabric may be split, and a healthy node may
  // have met only nodes on the far side.
  bool split_ = false;
  // The fabric failed during the round. A healthy node may look dead only because it was probed last.
  bool outage_ = false;
  // Echoes have crossed subnets, so being in a different subnet does not explain a loss.
  bool routed_ = false;
};

}  // namespace

void assess_echoes(const Evidence& evidence, Assessment& assessment) { Echoes{evidence}.assess(assessment); }

}  // namespace fabric_check
