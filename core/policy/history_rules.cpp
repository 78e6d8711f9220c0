#include "core/policy/history_rules.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/decide/networks/views.hpp"
#include "core/policy/drain_policy.hpp"

namespace fabric_check {
namespace {

constexpr std::int64_t day = std::int64_t{24} * 3600;
constexpr std::int64_t suspicion_lifetime = day;
// After a week a slower rate is the port's normal one, and a node's earlier blame is forgiven.
constexpr std::int64_t week = 7 * day;
// A port that has not passed for this long, while others did, has been retired.
constexpr std::int64_t port_lifetime = 30 * day;

void remember_passes(History& history, const NodeSeen& node, const NodeView& profile,
                     const std::vector<std::string>& usable, bool with_peers, std::int64_t now) {
  // Without peers, nothing shows that a management NIC is the fabric, or that ports that seem internal are not.
  const auto is_in_doubt = [&](const PortFacts& port) {
    return port.use == PortUse::own_subnet ||
           (port.incidental() && contains(usable, port.label()) && !profile.expects(port.fabric));
  };
  if (usable.empty() || profile.guest ||
      (!with_peers && std::any_of(profile.ports.begin(), profile.ports.end(), is_in_doubt)))
    return;

  std::map<std::string, PassedPort> kept;
  const auto keep = [&](const PortFacts& port, const PassedPort* past) -> PassedPort* {
    return past == nullptr || now - past->time > port_lifetime ? nullptr : &(kept[port.label()] = *past);
  };
  for (std::size_t index = 0; index < profile.ports.size(); ++index) {
    const PortView& port = profile.ports[index];
    const std::string address = index < node.inventory.ports.size() ? node.inventory.ports[index].pci_address : "";
    // The first release also took other networks' ports for passed.
    if (port.aside && port.active() && !is_internal(port.use)) continue;
    PassedPort* passed = keep(port, find_passed(history, port.label(), address));
    if (passed != nullptr && !passed->network.empty()) passed->network = port.network;
    if (!contains(usable, port.label())) continue;
    PassedPort& own = kept[port.label()];
    if (port.rate_gbps >= own.rate_gbps || port.fabric != own.fabric || now - own.rate_time > week)
      own = {port.fabric, port.rate_gbps, now};
    own = {own.fabric, own.rate_gbps, own.rate_time, now, port.network, port.use, port.model, address};
  }
  for (const PortFacts& port : profile.missing) {
    const auto past = history.passed.find(port.label());
    // Its name may have gone to another card.
    if (past == history.passed.end() || past->second.network.empty() || kept.contains(port.label())) continue;
    if (PassedPort* passed = keep(port, &past->second)) passed->network = port.network;
  }
  history.passed = std::move(kept);
}

void remember_echoes(History& history, const NodeView& profile, const Choice& choice,
                     const std::vector<std::string>& usable) {
  for (const PortView& port : profile.ports) {
    const bool on_silent_rail = port.counts_for(choice.fabric) && contains(choice.silent_rails, port.position);
    // What keeps one user from a port says nothing of its network.
    const bool denied = port.access && (port.access->fault == AccessFault::cgroup ||
                                        (port.access->fault == AccessFault::mode && !port.access->everybody));
    if (contains(usable, port.label()) && port.unprobed.empty()) {
      KnownPort& known = history.known_ports[port.label()];
      known.echoed = true;
      known.silent = false;
    } else if (port.active() && !port.echoed && !denied &&
               (on_silent_rail || contains(choice.passed_over, port.network))) {
      history.known_ports[port.label()].silent = true;
      history.passed.erase(port.label());
    }
  }
}

void remember_managers(History& history, const Inventory& inventory) {
  for (Port port : inventory.ports) {
    if (!port.asked_for_manager) continue;
    KnownPort& known = history.known_ports[port.label()];
    known.manager_guid = std::exchange(port.manager_guid, "");
    known.subnet = subnet_of(inventory, port);
  }
}

void remember_firewall(History& history, const Verdict& verdict, std::int64_t now) {
  if (!verdict.firewalled) return history.firewall.reset();
  // Not renewed, so that other networks are tried again once a week.
  const std::int64_t since = known_firewall(history, now) ? history.firewall->since : now;
  history.firewall = {since, verdict.choice ? verdict.choice->network : ""};
}

}  // namespace

const PassedPort* find_passed(const History& history, const std::string& label, const std::string& pci_address) {
  const std::string_view number = std::string_view{label}.substr(label.rfind(':'));
  const auto named = history.passed.find(label);
  const bool fits = named != history.passed.end() && (named->second.pci_address.empty() || pci_address.empty() ||
                                                      named->second.pci_address == pci_address);
  if (fits) return &named->second;
  // Devices are numbered as they are found, so the loss of one renames those after it.
  for (const auto& [old_label, passed] : history.passed) {
    if (!pci_address.empty() && passed.pci_address == pci_address && old_label.ends_with(number)) return &passed;
  }
  return nullptr;
}

void remember_verdict(History& history, const Verdict& verdict, int rank, NodeSeen node, bool with_peers,
                      std::int64_t now) {
  remember_managers(history, node.inventory);
  const Settlement* own = value_of(verdict.nodes, rank);
  const Choice choice = verdict.choice.value_or(Choice{});
  if (verdict.verified() && own != nullptr) {
    const NodeView view = view_of(node.profile, verdict.choice);
    if (!choice.detour) remember_passes(history, node, view, own->usable, with_peers, now);
    if (with_peers) remember_echoes(history, view, choice, own->usable);
    if (with_peers)
      history.told_unclear = view.unclear || (history.told_unclear && (view.guest || choice.fabric == Fabric::tcp));
  }
  const Fault* fault = value_of(verdict.faults, rank);
  const bool clears = verdict.verified() && !choice.detour && fault == nullptr;
  if (clears && (with_peers || (history.suspicion && !returns_on_probation(history.suspicion->code))))
    history.suspicion.reset();
  if (with_peers && verdict.verified()) remember_firewall(history, verdict, now);
  // The others may have decided, and drained it, without its hearing of it.
  if (with_peers && verdict.outcome == Outcome::unknown && !verdict.decider) history.maybe_drained = true;
  if (fault == nullptr) return;
  history.passes_in_a_row = 0;
  // A drain may have gone through although the controller's answer came too late.
  history.maybe_drained = true;
  const std::string& code = fault->finding.code;
  if (verdict.drained.has(rank)) {
    history.suspicion.reset();
    ++history.drains;
    if (!returns_on_probation(code)) return;
    history.times_blamed = now - history.last_blamed > week ? 1 : history.times_blamed + 1;
    history.last_blamed = now;
  } else if (with_peers && fault->when != DrainWhen::now) {
    const auto& known = history.suspicion;
    const std::string& port = fault->finding.port;
    const bool stands = known && known->code == code && known->port == port && now - known->since <= suspicion_lifetime;
    if (!stands) history.suspicion = {code, now, port};
  }
}

void remember_active_ports(History& history, const Profile& profile, const std::string& boot_id) {
  if (history.seen_active.boot_id != boot_id) history.seen_active = {boot_id};
  for (const PortFacts& port : profile.ports) {
    if (port.active()) history.seen_active.ports[port.label()] = port.fabric;
  }
}

std::optional<std::string> known_firewall(const History& history, std::int64_t now) {
  if (!history.firewall || now - history.firewall->since > week) return std::nullopt;
  return history.firewall->open_network;
}

std::vector<CounterEvent> counter_events(const CounterSample& before, const CounterSample& after,
                                         const std::string& job) {
  std::vector<CounterEvent> events;
  if (before.boot_id != after.boot_id) return events;
  for (const auto& [port, counters] : after.ports) {
    const auto earlier = before.ports.find(port);
    if (earlier == before.ports.end()) continue;
    for (const auto& [counter, value] : counters) {
      const auto old = earlier->second.find(counter);
      if (old == earlier->second.end() || value <= old->second) continue;
      events.push_back({.since = std::min(before.time, after.time),
                        .time = after.time,
                        .port = port,
                        .counter = counter,
                        .increase = value - old->second,
                        .job = job});
    }
  }
  return events;
}

std::vector<CounterEvent> remember_counters(History& history, const CounterSample& sample, const std::string& job) {
  std::vector<CounterEvent> risen;
  if (history.counters) risen = counter_events(*history.counters, sample, job);
  history.counters = sample;
  std::vector<CounterEvent>& events = history.events;
  events.insert(events.end(), risen.begin(), risen.end());
  if (events.size() > max_history_events) events.erase(events.begin(), events.end() - max_history_events);
  return risen;
}

std::optional<Suspicion> ripe_suspicion(const History& history, const Config& config, std::int64_t now) {
  if (!history.suspicion) return std::nullopt;
  const std::int64_t age = now - history.suspicion->since;
  const bool ripe = age >= config.recheck_after.count() && age <= suspicion_lifetime;
  return ripe ? history.suspicion : std::nullopt;
}

}  // namespace fabric_check
