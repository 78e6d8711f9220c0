#include "core/watch/course.hpp"

#include <algorithm>

#include "core/checks/traffic/traffic.hpp"
#include "core/decide/site_policy.hpp"

namespace fabric_check {
namespace {

// Where a switch is named, the losses that it explains are only notes.
bool is_loss_of_the_job(const Course& course, const Verdict& verdict, const Finding& finding, int rank) {
  const bool is_shown =
      finding.severity != Severity::note || !checks::switch_suspect.nodes_in(verdict.findings).empty();
  if (!is_lost_echo(finding) || !is_shown) return false;
  return finding.port.empty() ? course.nodes.contains(rank) : course.port_of(rank, finding.port) != nullptr;
}

// A user's watcher starts afresh with each step, so add what the node's earlier watchers saw.
NodeRun continued(const NodeRun& earlier, NodeRun run) {
  run.suspicions += earlier.suspicions;
  run.give_ups += earlier.give_ups;
  run.is_shared = run.is_shared || earlier.is_shared;
  for (PortRun old : earlier.ports) {
    const auto port = std::ranges::find(run.ports, old.port, &PortRun::port);
    if (port == run.ports.end()) {
      old.is_open = false;
      run.ports.push_back(old);
      continue;
    }
    port->drops += old.drops;
    port->use = std::max(port->use, old.use);
    port->outlasted_retries = port->outlasted_retries || old.outlasted_retries;
    port->has_timed_out = port->has_timed_out || old.has_timed_out;
  }
  return run;
}

bool has_lost_link(const Verdict& verdict, const PortOfNode& link) {
  const auto names_it = [&](const Finding& finding) {
    return is_lost_rail(finding) && !is_lost_echo(finding) && contains(ports_in(finding.port), link.port);
  };
  return ranks_where(verdict.findings, names_it).has(link.rank);
}

// A user's watcher ends with its node's last step, and then only a probe can report on that node. Assume that the job
// used the port as it used the port of the same name on the lowest rank that has reported.
void add_unwatched_port(Course& course, const Finding& finding, int rank, Time began) {
  if (contains(course.lost_before, PortOfNode{rank, finding.port}) || course.port_of(rank, finding.port) != nullptr)
    return;
  const PortRun* like = course.port_of(course.nodes.begin()->first, finding.port);
  PortRun port{.port = finding.port, .use = like == nullptr ? Use::unknown : like->use};
  if (!is_lost_echo(finding)) {
    port.drops = 1;
    port.is_down = true;
    course.down_since.try_emplace({rank, finding.port}, began);
  }
  course.nodes[rank].ports.push_back(port);
}

// Uses a probe to update the links that were down when their nodes last reported.
void note_links(Course& course, const Verdict& verdict, Time began) {
  std::erase_if(course.down_since, [&](const auto& down) {
    std::vector<PortRun>& ports = course.nodes.at(down.first.rank).ports;
    const auto port = std::ranges::find(ports, down.first.port, &PortRun::port);
    if (port == ports.end()) return true;
    const Settlement* node = value_of(verdict.nodes, down.first.rank);
    if (has_lost_link(verdict, down.first)) {
      port->has_lasted = port->has_lasted || began - down.second >= lasting_loss;
    } else if (node != nullptr && contains(node->usable, port->port) && down.second < began) {
      port->is_down = port->has_lasted = false;
    }
    return !port->is_down;
  });
}

void note_echo_loss(Course& course, int rank, const Finding& finding, Time began) {
  const auto known = std::ranges::find_if(course.echo_losses, [&](const EchoLoss& loss) {
    return !loss.ended && loss.rank == rank && loss.finding.port == finding.port;
  });
  if (known == course.echo_losses.end()) return course.echo_losses.push_back({rank, finding, began, began});
  known->last_seen = began;
}

}  // namespace

const PortRun* Course::port_of(int rank, const std::string& label) const {
  const auto node = nodes.find(rank);
  if (node == nodes.end()) return nullptr;
  const auto port = std::ranges::find(node->second.ports, label, &PortRun::port);
  return port == node->second.ports.end() ? nullptr : &*port;
}

Course with_report(Course course, int rank, const NodeRun& reported, Time now) {
  if (course.nodes.contains(rank) && course.nodes.at(rank).watcher != reported.watcher)
    course.earlier[rank] = course.nodes.at(rank);
  const NodeRun run = course.earlier.contains(rank) ? continued(course.earlier.at(rank), reported) : reported;
  for (const PortRun& port : run.ports) {
    if (port.is_down) {
      course.down_since.try_emplace({rank, port.port}, now);
    } else {
      course.down_since.erase({rank, port.port});
    }
    const PortRun* before = course.port_of(rank, port.port);
    if (port.has_lasted && (before == nullptr || !before->has_lasted)) ++course.reasons.lasting_links;
  }
  NodeRun& known = course.nodes[rank];
  course.reasons.suspicions += run.suspicions > known.suspicions ? 1 : 0;
  course.reasons.give_ups += run.give_ups > known.give_ups ? 1 : 0;
  known = run;
  return course;
}

Course without_watchers(Course course, const RankSet& ranks) {
  for (auto& [rank, node] : course.nodes) {
    for (PortRun& port : node.ports) port.is_open = port.is_open && !ranks.has(rank);
  }
  return course;
}

Course with_probe(Course course, const Verdict& verdict, Time began) {
  course.probed_for = course.reasons;
  course.last_probe = began;
  ++course.probes;
  if (!verdict.decider || course.nodes.empty()) return course;

  RankSet watched;
  for (const auto& [rank, node] : course.nodes) watched.insert(rank);
  note_links(course, verdict, began);
  std::optional<Group<Finding>> at_switch;
  for (const auto& [finding, ranks] : verdict.findings) {
    if (checks::switch_suspect.made(finding)) {
      at_switch = {finding, ranks};
      if (verdict.suspect_switch) at_switch->value.port = verdict.suspect_switch->port;
    }
    for (const int rank : ranks.list()) {
      const bool is_loss = is_lost_echo(finding) || (is_lost_rail(finding) && finding.severity != Severity::note);
      if (is_loss && !watched.has(rank)) add_unwatched_port(course, finding, rank, began);
      if (is_loss_of_the_job(course, verdict, finding, rank)) note_echo_loss(course, rank, finding, began);
    }
  }
  for (EchoLoss& loss : course.echo_losses) {
    const PortRun* port = course.port_of(loss.rank, loss.finding.port);
    const bool was_tried = verdict.outcome != Outcome::unknown && (port == nullptr || !port->is_down);
    if (loss.last_seen == began) loss.at_switch = at_switch;
    if (!loss.ended && loss.last_seen != began && was_tried) loss.ended = began;
  }
  return course;
}

Time next_probe(const Course& course) {
  // Root's records must have a lost link before the job is taken off the node.
  if (course.reasons.lasting_links > course.probed_for.lasting_links)
    return course.probes == 0 ? Time{} : course.last_probe + sample_interval;

  Time next = Time::max();
  // A link that is down explains its peers' timeouts, and may be back in a moment.
  const auto is_young = [&](const auto& down) {
    const PortRun* port = course.port_of(down.first.rank, down.first.port);
    return port != nullptr && !port->has_lasted;
  };
  if (course.reasons.suspicions > course.probed_for.suspicions && std::ranges::none_of(course.down_since, is_young)) {
    const bool has_given_up = course.reasons.give_ups > course.probed_for.give_ups;
    next = course.probes == 0 ? Time{} : course.last_probe + pause_after_suspicions(course.probes, has_given_up);
  }
  // Probe a link that stays down. Allow two more seconds, so that a node that still has a watcher reports first.
  for (const auto& [link, since] : course.down_since) {
    const Time due = since + lasting_loss + std::chrono::seconds{2};
    const PortRun* port = course.port_of(link.rank, link.port);
    if (port != nullptr && !port->has_lasted && (course.probes == 0 || course.last_probe < due))
      next = std::min(next, due);
  }
  for (const EchoLoss& loss : course.echo_losses) {
    if (loss.ended) continue;
    // Once a loss is known to last, a probe can only show its end. So the pause between probes grows to half the loss's
    // age.
    const Duration pause =
        std::clamp<Duration>((course.last_probe - loss.since) / 2, sample_interval, std::chrono::minutes{10});
    next = std::min(next, std::max(loss.since + lasting_loss, course.last_probe + pause));
  }
  return next;
}

bool has_open_echo_loss(const Course& course) {
  return std::ranges::any_of(course.echo_losses, [](const EchoLoss& loss) { return !loss.ended; });
}

}  // namespace fabric_check
