#include "core/stacks/frame/correction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/host_list.hpp"
#include "core/base/network.hpp"
#include "core/base/system/files.hpp"
#include "core/base/text.hpp"
#include "core/checks/access/access.hpp"
#include "core/stacks/frame/names.hpp"

namespace fabric_check {
namespace {

constexpr const char* no_interface_reason = "the old value selects no usable network interface";
constexpr std::size_t longest_port_list = 120;

bool has_self_assigned_ipv4(const Interface& interface) {
  return std::ranges::any_of(interface.addresses, is_self_assigned_ipv4);
}

std::vector<std::string> all_labels(const PortList& ports) {
  std::vector<std::string> labels;
  for (const Port* port : ports) labels.push_back(port->label());
  return labels;
}

std::string listed(const PortList& ports) { return printable(join(all_labels(ports), ", "), longest_port_list); }

}  // namespace

Correction::Correction(const Inventory& inventory, const Selection& selection, const Environment& job,
                       const LibrarySettings& files)
    : JobVariables(job, files), inventory_(inventory), selection_(selection) {
  for (const std::string& label : selection.usable) {
    for (const Port& port : inventory.ports) {
      if (port.label() == label) good_.push_back(&port);
    }
  }
  active_ = good_;
  for (const Port& port : inventory.ports) {
    if (port.active() && !is_good(port)) active_.push_back(&port);
  }
}

bool Correction::on_verbs() const { return traits_of(selection_.fabric).carries_verbs_jobs; }

bool Correction::is_good(const Port& port) const { return contains(good_, &port); }

const AsidePort* Correction::aside(const Port& port) const {
  const auto found = selection_.aside.find(port.label());
  return found == selection_.aside.end() ? nullptr : &found->second;
}

bool Correction::is_management(const Port& port) const {
  return aside(port) != nullptr &&
         (aside(port)->kind == AsidePort::management || aside(port)->kind == AsidePort::unlisted);
}

bool Correction::is_ignored(const Port& port) const {
  return aside(port) != nullptr && aside(port)->kind == AsidePort::ignored;
}

bool Correction::works(const Port* port) const {
  if (port == nullptr || !port->active() || on_tcp()) return false;
  const AsidePort* other = aside(*port);
  if (other == nullptr) return is_good(*port);
  return other->kind <= AsidePort::unlisted && (!selection_.asked || port->fabric == selection_.fabric);
}

const Port* Correction::find_port(std::string_view device, std::optional<int> number) const {
  for (const Port& port : inventory_.ports) {
    if (port.device == device && (number ? port.number == *number : port.active())) return &port;
  }
  return nullptr;
}

// A reason is about the whole node, so that all libraries' changes share it.
Reason Correction::against(const PortList& ports) const {
  if (on_tcp()) return against_rdma().value_or(pinned_reason);
  if (any_port(ports, [&](const Port& port) { return has_fault(port); })) {
    return "the job cannot use " + listed(ports_where(active_, [&](const Port& port) { return has_fault(port); }));
  }
  if (selection_.asked && any_port(ports, [&](const Port& port) { return port.fabric != selection_.fabric; })) {
    return fmt::format("the job asked for {}", name_of(selection_.fabric));
  }
  const auto is_left_out = [&](const Port& port) {
    return aside(port) != nullptr && (aside(port)->kind != AsidePort::other || port.fabric != selection_.fabric);
  };
  Reason reason{"jobs do not use " + listed(ports_where(active_, is_left_out)), true};
  // Only a probe is evidence that a library would fail on a port.
  const auto is_unused = [&](const Port& port) { return aside(port) && aside(port)->kind == AsidePort::unused; };
  reason.tidying = !pins() && !any_port(ports, is_unused);
  return reason;
}

// From the network that the lost ports are on, or else the job's.
PortList Correction::replacements(const PortList& lost, const PortTest& sees) const {
  const auto is_fellow = [&](const Port& port) {
    const auto shares_network = [&](const Port& gone) {
      return aside(gone) != nullptr && aside(port) != nullptr && aside(gone)->network == aside(port)->network;
    };
    return sees(port) && works(&port) && !is_management(port) && any_port(lost, shares_network);
  };
  const PortList fellows = ports_where(active_, is_fellow);
  return fellows.empty() ? ports_where(good_, sees) : fellows;
}

Narrowing<PortList> Correction::narrowed(const PortUsage& usage) const {
  Narrowing<PortList> ports{
      ports_where(active_, [&](const Port& port) { return usage.sees(port) && usage.selects(port); })};
  ports.after = ports_where(ports.before, [&](const Port& port) { return works(&port); });
  const auto drop_beside = [&](const PortTest& is_better) {
    if (selection_.tidies && any_port(ports.after, is_better))
      ports.after = ports_where(ports.after, [&](const Port& port) { return is_better(port) || usage.names(port); });
  };
  drop_beside([&](const Port& port) { return !is_management(port); });
  drop_beside([&](const Port& port) { return port.fabric == selection_.fabric; });

  const bool chose_none = ports.before.empty() && (usage.may_be_none || !get(usage.variable));
  if (ports.after.empty() && !chose_none) {
    PortList lost = ports.before;
    for (const Port& port : inventory_.ports) {
      if (!port.active() && usage.names(port)) lost.push_back(&port);
    }
    ports.after = replacements(lost, usage.sees);
  }
  const PortList dropped = ports_where(ports.before, [&](const Port& port) { return !contains(ports.after, &port); });
  if (!dropped.empty()) {
    Reason reason = against(dropped);
    reason.routine = reason.routine && !any_port(dropped, usage.names);
    ports.objection = reason;
  } else if (ports.after != ports.before) {
    ports.objection = no_port_reason;
  } else if (pins() && !get(usage.variable) && !ports.after.empty()) {
    ports.objection = Reason{pinned_reason};
  }
  const bool is_healthy = ports.objection && (ports.objection->routine || ports.objection == pinned_reason);
  if (is_healthy && !is_known(usage.variable)) ports = {ports.before, ports.before};
  return ports;
}

void Correction::explain(const PortUsage& usage, const Narrowing<PortList>& ports) {
  reasoning.push_back({usage.library, basis(usage.variable), all_labels(ports.before), all_labels(ports.after),
                       ports.objection ? ports.objection->text : ""});
}

Narrowing<PortList> Correction::narrow(const PortUsage& usage) {
  Narrowing<PortList> ports = narrowed(usage);
  explain(usage, ports);
  if (!ports.after.empty() && !any_port(ports.after, [&](const Port& port) { return !is_management(port); }) &&
      any_port(good_, usage.sees)) {
    const bool is_unlisted = aside(*ports.after.front())->kind == AsidePort::unlisted;
    advise(usage.variable, usage.library,
           fmt::format("leaves {} {}", usage.library,
                       is_unlisted ? "none of the site's rails" : "only the management NIC"));
  }
  return ports;
}

Objection Correction::against_rdma() const {
  if (!on_tcp()) return {};
  if (selection_.asked) return "the job asked for TCP";
  if (active_.empty()) return pins() ? Objection{pinned_reason} : Objection{};
  const auto may_work_elsewhere = [&](const Port& port) {
    return aside(port) == nullptr || aside(port)->kind == AsidePort::other;
  };
  Reason reason{"the job's nodes share no RDMA fabric", !any_port(active_, may_work_elsewhere)};
  reason.tidying = !pins();
  return reason;
}

Objection Correction::against_any_interface() const {
  if (on_tcp() && selection_.asked) return against_rdma();
  return selection_.interface_corrected ? Objection{"TCP fails on the usual interface"} : Objection{};
}

Objection Correction::against(const Interface& interface, bool is_named) const {
  if (interface.name == selection_.interface) return {};
  const auto leads_nowhere = [&](const char* why) { return Reason{printable(interface.name) + why, true}; };
  if (interface.host_local || interface.name == "lo") return leads_nowhere(" leads to no other node");
  if (contains(selection_.misleading_interfaces, interface.name))
    return against_any_interface().value_or(printable(interface.name) + " has an address that another node has too");
  const PortList own = ports_where(active_, [&](const Port& port) {
    return port.netdev == interface.name && !on_tcp() && (has_fault(port) || is_ignored(port));
  });
  if (!own.empty()) return against(own);
  if (!interface.carrier) return leads_nowhere(" has no link");
  const auto& link_local = inventory_.link_local_interfaces;
  const bool is_link_local =
      std::any_of(link_local.begin(), link_local.end(), [&](const Interface& one) { return &one == &interface; });
  // Nodes that are joined by a plain cable give themselves IPv4 addresses, and so does the link to a BMC.
  const bool joins_nodes =
      has_self_assigned_ipv4(interface) &&
      (is_named || any_port(good_, [&](const Port& port) { return port.netdev == interface.name; }));
  return is_link_local && !joins_nodes ? leads_nowhere(" has only a link-local address") : Objection{};
}

InterfaceList Correction::selected_interfaces(const InterfaceUsage& usage) const {
  InterfaceList selected;
  InterfaceList last_resort;
  for (const Interface& one : inventory_.interfaces) {
    if (usage.selects(one)) selected.push_back(&one);
  }
  for (const Interface& one : inventory_.link_local_interfaces) {
    if (usage.selects(one)) (has_self_assigned_ipv4(one) ? selected : last_resort).push_back(&one);
  }
  return selected.empty() && usage.takes_ipv6_link_local ? last_resort : selected;
}

Narrowing<InterfaceList> Correction::narrowed(const InterfaceUsage& usage) const {
  Narrowing<InterfaceList> interfaces;
  // Pasted text and some captured trees tell nothing of interfaces.
  if (inventory_.interfaces.empty()) return interfaces;
  interfaces.before = selected_interfaces(usage);

  // Only the verified one is known to work when the fabric may be down.
  const Objection against_default = usage.is_default ? against_any_interface() : Objection{};
  for (const Interface* one : interfaces.before) {
    const bool is_named =
        !usage.is_default && (interfaces.before.size() == 1 || mentions(text(usage.variable), one->name));
    const Objection objection =
        against_default && one->name != selection_.interface ? against_default : against(*one, is_named);
    if (!objection) interfaces.after.push_back(one);
    if (objection && (!interfaces.objection || interfaces.objection->routine)) interfaces.objection = objection;
  }
  if (interfaces.before.empty() && !usage.is_default) interfaces.objection = no_interface_reason;
  if (interfaces.objection && interfaces.after.empty()) {
    interfaces.objection->routine = interfaces.objection->routine && usage.is_default;
    for (const Interface& one : inventory_.interfaces) {
      if (one.name == selection_.interface) interfaces.after = {&one};
    }
  }
  if (!interfaces.objection) interfaces.objection = against_default;
  if (!interfaces.objection && usage.is_default && pins()) interfaces.objection = Reason{pinned_reason};
  const bool is_healthy =
      interfaces.objection && (interfaces.objection->routine || interfaces.objection == pinned_reason);
  if (is_healthy && !is_known(usage.variable)) interfaces = {interfaces.before, interfaces.before};
  return interfaces;
}

Narrowing<InterfaceList> Correction::narrow(const InterfaceUsage& usage) {
  Narrowing<InterfaceList> interfaces = narrowed(usage);
  if (!inventory_.interfaces.empty()) {
    reasoning.push_back({usage.library, basis(usage.variable), names_in(interfaces.before), names_in(interfaces.after),
                         interfaces.objection ? interfaces.objection->text : ""});
  }
  return interfaces;
}

Objection Correction::against_interfaces(const InterfaceTest& selected) const {
  Objection objection = narrowed(InterfaceUsage{.selects = selected}).objection;
  if (!objection || !selected({.name = "lo", .addresses = {"127.0.0.1/8"}})) return objection;
  return has_one_node() ? Objection{} : loopback_reason;
}

bool Correction::has_one_node() const {
  const Result<Hosts> hosts = expand_hosts(variable_in(environment(), "SLURM_JOB_NODELIST"));
  return hosts && hosts->size() == 1;
}

Objection Correction::against_interface(std::string_view name) const {
  return against_interfaces([&](const Interface& candidate) { return candidate.name == name; });
}

std::string Correction::interface() const { return is_plain_name(selection_.interface) ? selection_.interface : ""; }

void Correction::apply(const Rule& rule) {
  const auto value = get(rule.name);
  Objection objection = value ? rule.if_set(*value) : rule.if_unset;
  if (!value && !objection && rule.pinned && pins() && is_known(rule.name)) objection = pinned_reason;
  if (!objection || (!value && rule.value.empty())) return;
  set(rule.name, rule.value.empty() && is_in_file(rule.name) ? rule.neutral : rule.value, *objection);
}

void Correction::warn(const std::string& setting, const std::string& effect, const std::string& remedy) {
  advice.push_back(failing_setting(setting, effect, remedy));
}

void Correction::advise(std::string_view name, const std::string& library, const std::string& effect) {
  if (on_tcp() || !selection_.warns_of_slow_paths || !kept(name)) return;
  const std::string usual = fmt::format("keeps {} off the working {} fabric", library, name_of(selection_.fabric));
  advice.push_back(slow_setting(setting(name), effect.empty() ? usual : effect));
}

}  // namespace fabric_check
