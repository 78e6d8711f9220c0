// A check is a series of rounds. The deciding node sends a Plan down a tree, and a Summary comes back up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/grouped.hpp"
#include "core/base/host_list.hpp"
#include "core/model/options.hpp"
#include "core/model/profile.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

enum class Purpose {
  recall,    // Profiles only, for a job that has a stored result.
  probe,     // Each node probes a few others.
  retest,    // The same on fresh queue pairs, with more partners and more patience.
  settle,    // Each node turns the choice into its own ports and variables.
  measure,   // One round of the all-pairs tournament.
  path,      // Each node probes a few others on a path that some library's settings name.
  loopback,  // Each card writes to itself.
  describe,  // Each node describes its cards and cables, after the tournament.
};
constexpr auto names_of(Purpose /*tag*/) {
  return std::array{"recall", "probe", "retest", "settle", "measure", "path", "loopback", "describe"};
}

// Why a port gets one ping and no wait: it is degraded, or its network has never had an echo.
enum class Bench { none, degraded, unused };
constexpr auto names_of(Bench /*tag*/) { return std::array{"none", "degraded", "unused"}; }

struct Plan {
  Purpose purpose = Purpose::probe;
  RankSet nodes;
  std::optional<Choice> choice;   // Absent: each node offers the network that it would use by itself.
  int basis = 0;                  // To settle: the number of the round whose echoes decide the rails.
  int pairing = 0;                // To measure: which round of the tournament.
  bool benches_degraded = false;  // Nobody waits for a degraded rail. Only a first round may do that.
  bool tcp_passed = false;        // To retest: no connection has failed, so no more are made than in a probe.
  bool may_outline = false;       // To settle: the verdict need not list every node's settlement.
  // To probe: the round starts again with the late nodes included, and waits as long as it can.
  bool awaits_late = false;
  RankSet lossy;                // To retest: these nodes lost echoes, so they ask again which subnet manager they have.
  bool is_alternative = false;  // To retest: with another address, partition, network or kind of queue than the usual.
  bool tries_across = false;    // The round pings from one rail to another, even if no rail is lost.
  Path path;
  bool is_brief = false;  // To measure: pair neighbours and then distant nodes, instead of all with all.
  FABRIC_CHECK_FIELDS(Plan, purpose, nodes, choice, basis, pairing, benches_degraded, tcp_passed, may_outline,
                      awaits_late, lossy, is_alternative, tries_across, path, is_brief);

  // Only such a round can see a fault for the second time.
  [[nodiscard]] bool may_confirm() const { return purpose == Purpose::retest || awaits_late; }
  [[nodiscard]] bool probes() const {
    return purpose != Purpose::recall && purpose != Purpose::settle && purpose != Purpose::describe;
  }
  [[nodiscard]] bool measures() const { return purpose == Purpose::measure || purpose == Purpose::loopback; }
};

// One end's ports in a probed pair of nodes.
struct EndResult {
  PortMask probed = 0;
  PortMask lost = 0;        // No full-size echo, with any port of the other end.
  PortMask small_only = 0;  // The lost ports that did pass small packets.
  FABRIC_CHECK_FIELDS(EndResult, probed, lost, small_only);

  [[nodiscard]] PortMask passed() const { return probed & ~lost; }
};

// What pings from one rail to another have shown.
enum class Across { untried, joined, apart };
constexpr auto names_of(Across /*tag*/) { return std::array{"untried", "joined", "apart"}; }

// The result of one probed pair. It is reported only once the pair has passed, or both ends have confirmed that they
// were listening.
struct EdgeResult {
  int slot = 0;  // The index among the prober's targets. A rank would differ from node to node; a slot does not.
  Fabric fabric = Fabric::tcp;  // TCP if the two nodes have no RDMA fabric in common.
  EndResult prober;
  EndResult target;
  bool subnets_differ = false;  // Set only with a loss.
  int connections_passed = 0;
  int connections_failed = 0;
  bool large_segments_lost = false;
  std::string connection_error;
  std::string duplicate_address;
  bool all_fell_silent = false;  // Set only with a loss: ports that had echoed to the prober no longer did.
  bool routed = false;           // An echo came, although the two share no subnet.
  bool known_loss = false;       // Set only with a loss: degraded ports explain the loss, so the prober did not wait.
  Across across = Across::untried;
  FABRIC_CHECK_FIELDS(EdgeResult, slot, fabric, prober, target, subnets_differ, connections_passed, connections_failed,
                      large_segments_lost, connection_error, duplicate_address, all_fell_silent, routed, known_loss,
                      across);

  [[nodiscard]] bool carries_traffic() const { return prober.lost != prober.probed; }
  [[nodiscard]] bool has_loss() const { return (prober.lost | target.lost) != 0; }
};

// Whether nodes have the same names for the same things, so that a variable means the same on each.
struct Likeness {
  std::string layout;  // A digest of one node's names.
  bool differs = false;
  FABRIC_CHECK_FIELDS(Likeness, layout, differs);

  void merge(const Likeness& other) {
    if (other.layout.empty()) return;
    if (layout.empty()) layout = other.layout;
    differs = differs || other.differs || layout != other.layout;
  }
};

struct Summary {
  Grouped<Profile> profiles;
  Grouped<EdgeResult> edges;  // By prober.
  Grouped<Finding> name_findings;
  Grouped<std::string> networks;  // Sent only in a retest, because the networks may differ by rack.
  Grouped<Settlement> settlements;
  Grouped<PairFigure> figures;
  Grouped<std::string> unread;  // Nodes that answered, but could not read their own ports. They have no profile.
  Grouped<Bench> revived;       // Nodes whose one ping to or from a benched port had an echo.
  RankSet answered;             // Nodes that had an echo, even from a partner that has since fallen silent.
  RankSet shared;               // Nodes on which another job runs. Set only in a round that may confirm a fault.
  Likeness likeness;
  Grouped<std::string> unsent;  // Why a probe ended early: a ping or its echo could not leave.
  Grouped<std::vector<PortDetail>> details;
  FABRIC_CHECK_FIELDS(Summary, profiles, edges, name_findings, networks, settlements, figures, unread, revived,
                      answered, shared, likeness, unsent, details);

  void merge(const Summary& other) {
    merge_into(profiles, other.profiles);
    merge_into(edges, other.edges);
    merge_into(name_findings, other.name_findings);
    merge_into(networks, other.networks);
    merge_into(settlements, other.settlements);
    merge_into(figures, other.figures);
    merge_into(unread, other.unread);
    merge_into(revived, other.revived);
    merge_into(unsent, other.unsent);
    merge_into(details, other.details);
    answered.merge(other.answered);
    shared.merge(other.shared);
    likeness.merge(other.likeness);
  }

  [[nodiscard]] bool has_revived(Bench bench) const {
    return std::ranges::any_of(revived, [&](const Group<Bench>& group) { return group.value == bench; });
  }

  [[nodiscard]] RankSet heard() const {
    RankSet ranks = ranks_in(profiles);
    ranks.merge(ranks_in(settlements));
    ranks.merge(ranks_in(unread));
    ranks.merge(ranks_in(details));
    return ranks;
  }
};

// A finished round, as the deciding node has it.
struct Round {
  Plan plan;
  int leader = 0;
  Summary summary;
  bool no_common_rail = false;
  int number = 0;
};

// What is being checked.
struct Job {
  Hosts hosts;
  Options options;               // `options.fabric` is the fabric asked for, by option or by variable.
  std::optional<Choice> stored;  // An earlier result of this job, to be reused if every node has it.
  bool may_probe = true;         // Whether to probe again if some node lacks the stored result.
  // False in the prolog and in a test: a firewall may admit all that the site's jobs use.
  bool firewall_refuses = true;
  bool may_drain = false;  // True only in root's check, which runs a further round if a ruling needs one.
  RankSet absent;          // Other nodes that this job has waited for in vain before.

  // In the prolog, the fabric that the job asks for. It never affects drains, whereas `options.fabric` does.
  std::optional<Fabric> wanted;
  Policy policy;
  bool patient = false;  // Probe degraded rails in full, as an administrator's test does.

  [[nodiscard]] int size() const { return static_cast<int>(hosts.size()); }
};

}  // namespace fabric_check
