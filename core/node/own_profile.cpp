#include "core/node/own_profile.hpp"

#include <algorithm>

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/checks/load/load.hpp"
#include "core/decide/networks/port_networks.hpp"
#include "core/decide/networks/port_use.hpp"
#include "core/decide/networks/views.hpp"
#include "core/node/site_rails.hpp"
#include "core/policy/ledger/ledger.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/standing_findings.hpp"
#include "core/policy/ledger/transitions.hpp"

namespace fabric_check {
namespace {

bool is_ignored(const Config& config, const std::string& label) { return is_listed(config.ignore, label); }

PortFacts facts_of(const Port& port) {
  PortFacts facts{port.device,    port.number, port.fabric, port.state, port.link_layer, port.physical_state,
                  port.rate_gbps, port.width,  port.mtu,    port.model, port.firmware};
  for (const Gid& gid : port.gids) {
    if (!contains(facts.gid_kinds, gid.kind)) facts.gid_kinds.push_back(gid.kind);
  }
  std::sort(facts.gid_kinds.begin(), facts.gid_kinds.end());
  for (const PartitionKey& pkey : port.pkeys) facts.pkeys.push_back(pkey.value);
  facts.chip = port.chip;
  if (traits_of(port.fabric).has_gid_kinds && !port.gids.empty()) {
    const int addresses = static_cast<int>(addresses_of(port, best_gid(port)->kind).size());
    facts.addresses = addresses > 1 ? addresses : 0;
  }
  facts.address = port.address;
  facts.connects = port.connects;
  return facts;
}

// The fabric that the site expects overrides the node's history.
bool is_overruled(const Config& config, Fabric fabric) {
  return config.expect && config.expect->fabric.value_or(fabric) != fabric;
}

void recall_traffic(const PortRecord& record, PortFacts& port) {
  if (const OpenFault* fault = record.degrading_fault()) port.degraded = fault->code;
  port.echoed = record.has_echoed();
  port.unused = record.standing == Standing::unused;
}

using Past = std::vector<const PortRecord*>;
using BusPlaces = std::vector<std::pair<std::string, PortFacts*>>;

// Returns the PCI addresses of the missing ports. A port does not count as missing if a new port has taken its place:
// the card was renamed or replaced.
std::vector<std::string> add_missing_ports(const Config& config, const History& history, const Past& past,
                                           Profile& profile) {
  std::map<std::string, int> replaced;  // By network.
  std::vector<std::string> addresses;
  for (const PortRecord& passed : history.ports) {
    const std::string& label = passed.label;
    if (!passed.has_passed() || contains(past, &passed) || is_ignored(config, label) ||
        is_overruled(config, passed.fabric))
      continue;
    const std::size_t colon = label.rfind(':');
    PortFacts port{.device = label.substr(0, colon),
                   .number = parse_integer<int>(label.substr(colon + 1)).value_or(1),
                   .fabric = passed.fabric,
                   .state = PortState::down,
                   .model = passed.model,
                   .passed_before = true,
                   .full_rate_gbps = passed.rate_gbps,
                   .chip = passed.chip};
    recall_traffic(passed, port);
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

std::map<std::string, Fabric> ports_lost_since_boot(const History& history, const Profile& profile,
                                                    const Config& config) {
  std::map<std::string, Fabric> lost;
  for (const PortRecord& record : history.ports) {
    const PortFacts* port = record.gone ? nullptr : port_named(profile, record.label);
    if (record.active_as && (port == nullptr || !port->active()) && !is_ignored(config, record.label))
      lost[record.label] = *record.active_as;
  }
  return lost;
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

Profile make_profile(const Inventory& inventory, const Config& config, const History& remembered, std::int64_t now,
                     const std::optional<Boot>& boot) {
  const History history = with_ports(boot ? brought_up_to(remembered, *boot, now) : remembered, inventory.ports, now);
  Profile profile{{.expect = config.expect, .told_unclear = history.told_unclear}};
  Past past;
  for (const Port& port : inventory.ports) {
    PortFacts& facts = profile.ports.emplace_back(facts_of(port));
    facts.ignored = is_ignored(config, port.label());
    const PortRecord& record = history.ports[past.size()];
    recall_traffic(record, facts);
    past.push_back(record.has_passed() && record.fabric == port.fabric ? &record : nullptr);
  }
  group_into_networks(inventory, past, profile.ports);
  for (std::size_t index = 0; index < past.size(); ++index) {
    PortFacts& port = profile.ports[index];
    port.passed_before = past[index] != nullptr && !is_internal(port.use) && !is_overruled(config, port.fabric);
    if (port.passed_before && port.active() && past[index]->rate_gbps > port.rate_gbps)
      port.earlier_rate_gbps = past[index]->rate_gbps;
  }
  const std::vector<std::string> missing = add_missing_ports(config, history, past, profile);
  profile = with_site_rails(std::move(profile), config.rails);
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
  profile.findings = judge_counter_events(rises_in(history), now);
  for (const PortRecord& record : history.ports) {
    if (const PortFinding* slow = slowing_finding(record)) profile.findings.push_back(found_slow(record.label, *slow));
    for (const OpenFault& fault : record.faults) {
      if (awaits_second_check(fault, config.recheck_after.count(), now))
        profile.earlier_faults.push_back({fault.code, record.label});
    }
  }
  if (boot && boot->seconds_ago - history.grace_from < config.boot_grace.count())
    profile.boot_grace = BootGrace{ports_lost_since_boot(history, profile, config)};
  profile.known_firewall = known_firewall(history, now);
  return profile;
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

void recall_ways(Inventory& inventory, const History& history) {
  for (Port& port : inventory.ports) {
    const PortRecord* known = record_of(history, port);
    if (known == nullptr || known->fabric != port.fabric) continue;
    port.address = known->address;
    port.connects = known->connects;
  }
}

void recall_managers(Inventory& inventory, const History& history, const std::function<std::string(const Port&)>& ask,
                     bool afresh) {
  for (Port& port : inventory.ports) {
    if (port.fabric != Fabric::ib) continue;
    const PortRecord* known = record_of(history, port);
    const bool remembered = known != nullptr && known->subnet == subnet_of(inventory, port);
    if (ask && port.active() && (afresh || !remembered) && !is_internal(use_of(inventory, port, false))) {
      port.manager_guid = ask(port);
      port.asked_for_manager = true;
    }
    if (remembered && port.manager_guid.empty()) port.manager_guid = known->manager_guid;
  }
}

}  // namespace fabric_check
