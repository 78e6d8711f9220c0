// libfabric's verbs provider, and MVAPICH's copy of it. Before 2.6 each of its two filters takes one prefix and no
// list.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

// The two add up. An empty one takes everything.
struct VerbsFilters {
  std::string interfaces;
  std::string devices;
};

bool takes_interface(const Inventory& inventory, std::string_view prefix, const Port& port) {
  const bool exact = std::any_of(inventory.interfaces.begin(), inventory.interfaces.end(),
                                 [&](const Interface& one) { return one.name == prefix; }) ||
                     std::any_of(inventory.ports.begin(), inventory.ports.end(),
                                 [&](const Port& other) { return other.netdev == prefix; });
  // An interface with no IP address leads the provider to no device.
  const bool addressed = inventory.interfaces.empty() || interface_of(inventory, port) != nullptr;
  return addressed && !port.netdev.empty() && (exact ? port.netdev == prefix : port.netdev.starts_with(prefix));
}

bool takes(const Inventory& inventory, const VerbsFilters& filters, const Port& port) {
  const auto any_entry = [](const std::string& list, const auto& holds) {
    const std::vector<std::string_view> entries = split(list, ',');
    return list.empty() || std::any_of(entries.begin(), entries.end(), holds);
  };
  return any_entry(filters.interfaces,
                   [&](std::string_view prefix) { return takes_interface(inventory, prefix, port); }) &&
         any_entry(filters.devices,
                   [&](std::string_view prefix) { return lower_case(port.device).starts_with(lower_case(prefix)); });
}

std::vector<std::string> prefixes_of(const PortList& ports, std::string Port::*name) {
  std::vector<std::string> prefixes;
  for (const Port* port : ports) {
    for (std::string prefix = port->*name; is_plain_name(prefix); prefix.pop_back()) prefixes.push_back(prefix);
  }
  return prefixes;
}

struct Filtered {
  VerbsFilters filters;
  PortList ports;
};

PortList rails_among(const Correction& job, const PortList& ports) {
  return ports_where(ports, [&](const Port& port) { return contains(job.good_ports(), &port); });
}

// A filter costs working rails, so it takes a sign that the job uses this provider, or a bad port that any use would
// meet.
bool is_worth_rails(const Correction& job, const VerbsVariables& names, const PortList& selected) {
  // The provider lists its devices as the inventory does, and most programs take the first.
  if (!selected.empty() && !job.works(*std::ranges::min_element(selected))) return true;
  const auto names_it = [&](const char* name) { return mentions(job.text(name), names.provider); };
  const bool has_libfabric = job.selection().providers && names.provider == "verbs";
  return has_libfabric || job.get(names.interface) || job.get(names.device) || names_it("FI_PROVIDER") ||
         names_it("I_MPI_OFI_PROVIDER");
}

// Those that take most of the wanted ports and no other. They change one of the job's, or else both.
Filtered best_filters(const Correction& job, const VerbsVariables& names, const PortList& seen,
                      const PortList& wanted) {
  const VerbsFilters given{job.text(names.interface), job.text(names.device)};
  Filtered best;
  const auto consider = [&](const VerbsFilters& filters) {
    // A file's value cannot be unset.
    if ((filters.interfaces.empty() && job.is_in_file(names.interface)) ||
        (filters.devices.empty() && job.is_in_file(names.device)))
      return;
    const PortList ports = ports_where(seen, [&](const Port& port) { return takes(job.inventory(), filters, port); });
    const PortList rails = rails_among(job, ports);
    // A library may take only the first, so a storage port must not come to stand for rails that are left out.
    const bool favours_storage = rails.size() < ports.size() && rails != rails_among(job, wanted);
    if (std::pair{rails.size(), ports.size()} > std::pair{rails_among(job, best.ports).size(), best.ports.size()} &&
        !favours_storage && !any_port(ports, [&](const Port& port) { return !contains(wanted, &port); }))
      best = {filters, ports};
  };
  const std::vector<std::string> interfaces = prefixes_of(wanted, &Port::netdev);
  const std::vector<std::string> devices = prefixes_of(wanted, &Port::device);
  for (const std::string& prefix : interfaces) consider({prefix, given.devices});
  for (const std::string& prefix : devices) consider({given.interfaces, prefix});
  for (const std::string& prefix : interfaces) consider({prefix, ""});
  for (const std::string& prefix : devices) consider({"", prefix});
  for (const Port* port : wanted) {
    if (is_plain_name(port->netdev) && is_plain_name(port->device)) consider({port->netdev, port->device});
  }
  return best;
}

}  // namespace

PortList correct_verbs_provider(Correction& job, const VerbsVariables& names) {
  const VerbsFilters given{job.text(names.interface), job.text(names.device)};
  const Inventory& inventory = job.inventory();
  // A bond or VLAN on top of a port has a name that we cannot trace to that port.
  const bool traced = std::any_of(inventory.ports.begin(), inventory.ports.end(), [&](const Port& port) {
    return takes(inventory, {given.interfaces, ""}, port);
  });
  const PortUsage usage{
      .library = "libfabric's " + std::string{names.provider},
      .variable = job.get(names.interface) ? names.interface : names.device,
      .sees = [](const Port& port) { return traits_of(port.fabric).carries_verbs_jobs; },
      .selects = [&](const Port& port) { return takes(inventory, given, port); },
      .names =
          [&](const Port& port) {
            return (!port.netdev.empty() && contains(split(given.interfaces, ','), port.netdev)) ||
                   contains(split(given.devices, ','), port.device);
          },
      .may_be_none = !traced && !given.interfaces.empty() && !job.against_interface(given.interfaces)};

  Narrowing ports = job.narrowed(usage);
  const Filtered best =
      ports.objection ? best_filters(job, names, ports_where(job.active_ports(), usage.sees), ports.after) : Filtered{};
  // One rail is better than a hang, but is too high a price on a healthy node.
  const bool is_healthy = ports.objection && (ports.objection->routine || ports.objection == pinned_reason);
  const auto is_kept = [&](const Port& port) { return contains(best.ports, &port); };
  const bool costs_too_much = is_healthy ? ports_where(ports.after, is_kept) != ports.after
                                         : rails_among(job, best.ports) != rails_among(job, ports.after) &&
                                               !is_worth_rails(job, names, ports.before);
  if (best.ports.empty() ||
      (costs_too_much && any_port(ports.before, [&](const Port& port) { return job.works(&port); })))
    ports = {ports.before, ports.before};
  if (ports.objection) ports.after = best.ports;
  job.explain(usage, ports);
  if (!ports.objection) return ports.after;
  job.set(names.interface, best.filters.interfaces, *ports.objection);
  job.set(names.device, best.filters.devices, *ports.objection);
  return ports.after;
}

}  // namespace fabric_check
