#include "core/watch/causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks/job/job.hpp"

namespace fabric_check {
namespace {

// As in a check, three lost links on one switch are no coincidence.
constexpr int least_links_of_a_switch = 3;

// A loss that names no port applies to all ports of its node.
bool is_true_of_a_port(const Course& course, const EchoLoss& loss, const auto& holds) {
  return std::ranges::any_of(course.nodes.at(loss.rank).ports, [&](const PortRun& port) {
    return (loss.finding.port.empty() || port.port == loss.finding.port) && holds(port);
  });
}

void add_echo_losses(const Course& course, Grouped<Finding>& causes, const auto& counts) {
  for (const EchoLoss& loss : course.echo_losses) {
    if (!counts(loss)) continue;
    Group<Finding> cause = loss.cause();
    cause.value.severity = Severity::warning;
    add_to(causes, cause.value, cause.ranks);
  }
}

// The job's links to one switch.
struct LinksOfLeaf {
  std::string name;
  RankSet ranks;
  bool are_all_lost = true;
};

// Identifies the port's switch, or is empty if the switch is not known. A leaf in Slurm's topology stands for one
// switch on each rail.
std::string leaf_key(const Course& course, int rank, const PortRun& port) {
  if (!port.leaf.empty()) return port.leaf;
  return course.leaves.contains(rank) ? course.leaves.at(rank) + "\n" + port.port : "";
}

std::map<std::string, LinksOfLeaf> failed_leaves(const Course& course) {
  std::map<std::string, LinksOfLeaf> leaves;
  for (const auto& [rank, node] : course.nodes) {
    for (const PortRun& port : node.ports) {
      const std::string key = leaf_key(course, rank, port);
      LinksOfLeaf& leaf = leaves[key];
      leaf.name = key.substr(0, key.find('\n'));
      leaf.ranks.insert(rank);
      leaf.are_all_lost = leaf.are_all_lost && (port.is_down || port.outlasted_retries);
    }
  }
  // If all nodes have reported, two links are enough: they are then known to be all of the job's links to the switch.
  const int least = course.nodes.size() == course.hosts.size() ? 2 : least_links_of_a_switch;
  std::erase_if(leaves, [&](const auto& leaf) {
    return leaf.first.empty() || !leaf.second.are_all_lost || leaf.second.ranks.size() < least;
  });
  return leaves;
}

Finding lost_leaf(const LinksOfLeaf& leaf) {
  return checks::switch_suspect.finding(
      {.port = leaf.name,
       .message = fmt::format("all of the job's links to switch {} went down while it ran", leaf.name),
       .observed = "no link to " + leaf.name,
       .expected = "Active",
       .remedy = "run the job again, and ask the administrators to check that switch"});
}

void add_lost_links(const Course& course, Grouped<Finding>& causes, const auto& counts) {
  const std::map<std::string, LinksOfLeaf> leaves = failed_leaves(course);
  for (const auto& [rank, node] : course.nodes) {
    for (const PortRun& port : node.ports) {
      if (!counts(port)) continue;
      const auto leaf = leaves.find(leaf_key(course, rank, port));
      if (leaf != leaves.end()) {
        add_to(causes, lost_leaf(leaf->second), leaf->second.ranks);
      } else {
        add_to(causes, dropped_link(port.port, port.drops, port.is_down), RankSet::of(rank));
      }
    }
  }
}

Grouped<Finding> losses_of_held_ports(const Course& course, bool only_lasting) {
  // A job may die of a loss before any look has seen its open files. In that case its transport has given up.
  const auto is_held = [&](const PortRun& port) {
    return course.has_died ? port.use == Use::used || (port.use == Use::unknown && course.reasons.give_ups > 0)
                           : port.is_open;
  };
  Grouped<Finding> losses;
  add_lost_links(course, losses,
                 [&](const PortRun& port) { return (only_lasting ? port.has_lasted : port.is_down) && is_held(port); });
  add_echo_losses(course, losses, [&](const EchoLoss& loss) {
    return (only_lasting ? loss.has_lasted() : !loss.ended) && is_true_of_a_port(course, loss, is_held);
  });
  return losses;
}

}  // namespace

Grouped<Finding> likely_causes_of_end(const Course& course) {
  const auto may_be_used = [](const PortRun& port) { return port.use != Use::unused; };
  Grouped<Finding> causes;
  add_lost_links(course, causes, [](const PortRun& port) { return port.may_have_stopped_job(); });
  add_echo_losses(course, causes, [&](const EchoLoss& loss) {
    return (!loss.ended || loss.last_seen - loss.since >= retry_span) && is_true_of_a_port(course, loss, may_be_used);
  });
  if (!causes.empty()) return causes;

  // A link error costs only a retry, so errors are a cause only if a transport has run out of retries.
  for (const auto& [rank, node] : course.nodes) {
    for (const PortRun& port : node.ports) {
      if (port.has_many_errors && may_be_used(port) && course.reasons.give_ups > 0)
        add_to(causes, risen_errors(port.port, port.errors), RankSet::of(rank));
    }
  }
  return causes;
}

Grouped<Finding> lasting_losses(const Course& course) { return losses_of_held_ports(course, true); }

Grouped<Finding> open_losses(const Course& course) { return losses_of_held_ports(course, false); }

FaultOrder order_on_fault(const Course& course, std::optional<OnFault> of_job, std::optional<OnFault> of_site) {
  for (const auto& [rank, node] : course.nodes) {
    if (node.on_fault) return {*node.on_fault, true};
  }
  return of_job ? FaultOrder{*of_job, true} : FaultOrder{of_site.value_or(OnFault::tell), false};
}

}  // namespace fabric_check
