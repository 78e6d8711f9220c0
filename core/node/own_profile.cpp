#include "core/node/own_profile.hpp"

#include <algorithm>

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/decide/networks/port_networks.hpp"
#include "core/decide/networks/port_use.hpp"
#include "core/decide/networks/views.hpp"
#include "core/policy/history_rules.hpp"

namespace fabric_check {
namespace {

bool is_ignored(const Config& config, const std::string& label) {
  return contains(config.ignore, label) || contains(config.ignore, label.substr(0, label.rfind(':')));
}

PortFacts facts_of(const Port& port) {
  PortFacts facts{port.device,    port.number, port.fabric, port.state, port.link_layer, port.physical_state,
                  port.rate_gbps, port.width,  port.mtu,    port.model, port.firmware};
  for (const Gid& gid : port.gids) {
    if (!contains(facts.gid_kinds, gid.kind)) facts.gid_kinds.push_back(gid.kind);
  }
  std::sort(facts.gid_kinds.begin(), facts.gid_kinds.end());
  for (const PartitionKey& pkey : port.pkeys) facts.pkeys.push_back(pkey.value);
  return facts;
}

// The site's word on the fabric outweighs the node's past.
bool is_overruled(const Config& config, Fabric fabric) {
  return config.expect && config.expect->fabric.value_or(fabric) != fabric;
}

void recall_traffic(const History& history, PortFacts& port) {
  for (const Mark& mark : history.marks) {
    if (mark.kind == marks::degraded && mark.port == port.label()) port.degraded = mark.code;
  }
  const auto known = history.known_ports.find(port.label());
  if (known == history.known_ports.end()) return;
  port.echoed = known->second.echoed;
  port.unused = known->second.silent;
}

using Past = std::vector<const PassedPort*>;
using BusPlaces = std::vector<std::pair<std::string, PortFacts*>>;

// Gives their PCI addresses. A port that is new stands for one that is gone: it has been renamed or replaced.
std::vector<std::string> add_missing_ports(const Config& config, const History& history, const Past& past,
                                           Profile& profile) {
  std::map<std::string, int> replaced;  // By network.
  std::vector<std::string> addresses;
  for (const auto& [label, passed] : history.passed) {
    if (contains(past, &passed) || is_ignored(config, label) || is_overruled(config, passed.fabric)) continue;
    const std::size_t colon = label.rfind(':');
    PortFacts port{.device = label.substr(0, colon),
                   .number = parse_integer<int>(label.substr(colon + 1)).value_or(1),
                   .fabric = passed.fabric,
                   .state = PortState::down,
                   .model = passed.model,
                   .passed_before = true,
                   .full_rate_gbps = passed.rate_gbps};
    recall_traffic(history, port);
    place_by_past(passed, past, profile.ports, port);
    const auto replaces_it = [&](const PortFacts& other) {
      return other.active() && !other.passed_before && !other.incidental() && other.fabric == port.fabric &&
             (port.use == PortUse::unplaced || other.network == port.network);
    };

    if (std::count_if(profile.ports.begin(), profile.ports.end(), replaces_it) > replaced[port.network]++) continue;
    profile.missing.push_back(std::move(port));
    addresses.push_back(passed.pci_address);
  }
  return addresses;
}

void set_bus_order(BusPlaces places) {
  const bool all_known =
      std::none_of(places.begin(), places.end(), [](const auto& place) { return place.first.empty(); });
  std::sort(places.begin(), places.end(), [&](const auto& a, const auto& b) {
    return all_known && a.first != b.first ? a.first < b.first : natural_less(a.second->label(), b.second->label());
  });
  int order = 0;
  for (const auto& [address, port] : places) port->bus_order = order++;
}

}  // namespace

void limit_ports(Inventory& inventory) {
  std::vector<Port>& ports = inventory.ports;
  if (ports.size() <= max_ports) return;
  std::stable_partition(ports.begin(), ports.end(), [](const Port& port) { return port.has_link(); });
  std::stable_partition(ports.begin(), ports.end(),
                        [](const Port& port) { return port.has_link() && !port.gids.empty(); });
  ports.resize(max_ports);
}

std::optional<std::string> unread_cause(const Inventory& inventory, const Config& config) {
  for (const Unread& unread : inventory.unread) {
    if (unread.part.empty() || !is_ignored(config, unread.part)) return printable(unread.cause, 200);
  }
  return std::nullopt;
}

Profile make_profile(const Inventory& inventory, const Config& config, const History& history, std::int64_t now) {
  Profile profile{{.expect = config.expect, .told_unclear = history.told_unclear}};
  Past past;
  for (const Port& port : inventory.ports) {
    PortFacts& facts = profile.ports.emplace_back(facts_of(port));
    facts.ignored = is_ignored(config, port.label());
    recall_traffic(history, facts);
    const PassedPort* passed = find_passed(history, port.label(), port.pci_address);
    past.push_back(passed != nullptr && passed->fabric == port.fabric ? passed : nullptr);
  }
  group_into_networks(inventory, past, profile.ports);
  for (std::size_t index = 0; index < past.size(); ++index) {
    PortFacts& port = profile.ports[index];
    port.passed_before = past[index] != nullptr && !is_internal(port.use) && !is_overruled(config, port.fabric);
    if (port.passed_before && port.active() && past[index]->rate_gbps > port.rate_gbps)
      port.earlier_rate_gbps = past[index]->rate_gbps;
  }
  const std::vector<std::string> missing = add_missing_ports(config, history, past, profile);
  BusPlaces places;
  for (std::size_t index = 0; index < past.size(); ++index)
    places.emplace_back(inventory.ports[index].pci_address, &profile.ports[index]);
  for (std::size_t index = 0; index < missing.size(); ++index)
    places.emplace_back(missing[index], &profile.missing[index]);
  set_bus_order(std::move(places));

  for (const Interface& interface : inventory.interfaces) {
    for (const std::string& address : interface.addresses) {
      if (interface.host_local) profile.bridge_addresses.push_back(host_of(address));
    }
  }
  profile.findings = judge_counter_events(history.events, now);
  if (const auto suspicion = ripe_suspicion(history, config, now)) {
    profile.suspected = {suspicion->code};
    profile.suspected_port = suspicion->port;
  }
  profile.known_firewall = known_firewall(history, now);
  return profile;
}

std::optional<BootGrace> boot_grace_of(const Profile& profile, const Config& config, const History& history,
                                       const Boot& boot) {
  if (boot.seconds_ago >= config.boot_grace.count()) return std::nullopt;
  BootGrace grace;
  if (!boot.id.empty() && history.seen_active.boot_id == boot.id) grace.lost_ports = history.seen_active.ports;
  for (const PortFacts& port : profile.ports) {
    if (port.active() || port.ignored) grace.lost_ports.erase(port.label());
  }
  return grace;
}

void leave_out_ungranted_fabric(Profile& profile) {
  if (std::ranges::none_of(profile.ports, &PortFacts::withheld)) return;
  for (const PortView& port : view_of(profile, std::nullopt).ports) {
    if (!port.withheld() && !port.incidental() && !port.ignored && !port.aside &&
        (port.has_link() || port.passed_before))
      return;
  }
  for (PortFacts& port : profile.ports) port.ignored = port.ignored || port.withheld();
  profile.missing.clear();
  profile.expect.reset();
}

void recall_managers(Inventory& inventory, const History& history, const std::function<std::string(const Port&)>& ask,
                     bool afresh) {
  for (Port& port : inventory.ports) {
    if (port.fabric != Fabric::ib) continue;
    const auto known = history.known_ports.find(port.label());
    const bool remembered = known != history.known_ports.end() && known->second.subnet == subnet_of(inventory, port);
    if (ask && port.active() && (afresh || !remembered) && !is_internal(use_of(inventory, port, false))) {
      port.manager_guid = ask(port);
      port.asked_for_manager = true;
    }
    if (remembered && port.manager_guid.empty()) port.manager_guid = known->second.manager_guid;
  }
}

}  // namespace fabric_check
