#include "core/node/local_machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "core/base/network.hpp"
#include "core/base/system/calls.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/decide/decision.hpp"
#include "core/decide/diagnosis.hpp"
#include "core/decide/networks/lost_rails.hpp"
#include "core/decide/networks/node_networks.hpp"
#include "core/decide/networks/port_use.hpp"
#include "core/node/layout.hpp"
#include "core/node/own_profile.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/probe/access_faults.hpp"
#include "core/probe/open_port.hpp"
#include "core/probe/subnet_manager.hpp"
#include "core/probe/tcp/tcp_sockets.hpp"
#include "core/probe/verbs/rc_meter.hpp"
#include "core/stacks/correct.hpp"

namespace fabric_check {
namespace {

bool leads_to_peers(const Interface& interface) { return !interface.host_local && interface.carrier; }

void take_failure(PortFacts& port, const AccessError& error) {
  const bool may_be_ours = error.fault == AccessFault::library_missing || error.fault == AccessFault::other;
  if (may_be_ours && !traits_of(port.fabric).opens_outside_jobs) {
    port.unprobed = printable(error.detail, 200);
  } else {
    port.access = error;
  }
}

// Nothing for a port that the job would use if all were well.
std::optional<AsidePort::Kind> why_aside(const NodeView& node, const PortView& port, const Choice& choice) {
  if (port.ignored) return AsidePort::ignored;
  if (port.counts_for(choice.fabric)) return std::nullopt;
  const bool is_silent = rests(node, port, choice) || contains(choice.passed_over, port.network);
  if (is_silent || is_internal(port.use) || is_unreliable(port.use) || port.use == PortUse::own_subnet ||
      node.expects(Fabric::tcp))
    return AsidePort::unfit;
  if (port.incidental()) return AsidePort::management;
  // The other nodes lack this node's own network.
  return node.guest && !choice.asked ? std::nullopt : std::optional{AsidePort::other};
}

PortChoice port_choice(const std::optional<Choice>& choice, const Config& config) {
  return {choice ? choice->gid_kind : std::nullopt, choice ? choice->pkey : std::nullopt, config.through_rdma_cm};
}

}  // namespace

Inventory read_inventory_or_throw(const std::string& root) {
  auto inventory = read_inventory(root, files_that_checks_read());
  if (!inventory) throw std::runtime_error(inventory.error());
  return std::move(*inventory);
}

Selection selection_of(const Inventory& inventory, const Choice& choice, std::vector<std::string> usable,
                       ExportWhen export_when) {
  Selection selection{.fabric = choice.fabric,
                      .asked = choice.asked,
                      .export_when = export_when,
                      .usable = std::move(usable),
                      .gid_kind = choice.gid_kind,
                      .pkey = choice.pkey,
                      .interface_corrected = !choice.network.empty(),
                      .providers = choice.providers};
  selection.ports_left_out = choice.ports_left_out;
  selection.fewest_rails = choice.fewest_rails;
  selection.names_mislead = choice.names_mislead;
  for (const Interface& interface : inventory.interfaces) {
    const auto has_address = [&](const auto& holds) {
      return std::any_of(interface.addresses.begin(), interface.addresses.end(), holds);
    };
    if (has_address([&](const std::string& own) { return contains(choice.duplicate_addresses, host_of(own)); })) {
      selection.misleading_interfaces.push_back(interface.name);
    } else if (selection.interface.empty() && leads_to_peers(interface) &&
               (choice.network.empty() ||
                has_address([&](const std::string& own) { return in_network(own, choice.network); }))) {
      selection.interface = interface.name;
    } else if (selection.interface.empty() && leads_to_peers(interface)) {
      // It comes before the one that works, so it was tried.
      if (interface.default_route) selection.misleading_interfaces.push_back(interface.name);
    }
  }
  return selection;
}

void LocalMachine::survey_ahead(const Plan& plan) {
  Survey first = survey(plan);
  ahead_.emplace(plan, std::move(first));
}

Survey LocalMachine::survey(const Plan& plan) {
  if (auto ahead = std::exchange(ahead_, std::nullopt); ahead && ahead->first == plan) return std::move(ahead->second);
  Inventory found = context_.read_inventory();
  if (auto cause = unread_cause(found, context_.config)) return {.unread = std::move(cause)};
  inventory_ = std::move(found);
  limit_ports(inventory_);
  if (context_.opens_devices) query_mtus();
  const bool is_root = context_.opens_devices && geteuid() == 0 && plan.probes();
  recall_managers(inventory_, context_.history, is_root ? ask_manager_guid : nullptr,
                  plan.purpose == Purpose::retest || context_.alone);
  Survey survey{make_profile(inventory_, context_.config, context_.history, context_.wall_clock(), context_.boot)};
  survey.layout = layout_of(inventory_);
  survey.shared = plan.may_confirm() && context_.runs_another_job();
  survey.profile.observing = context_.observing;
  survey.profile.memlock = context_.memlock;
  survey.profile.providers = context_.providers;
  survey.profile.has_stored_result = context_.stored_ports.has_value();
  for (const Interface& interface : inventory_.interfaces) {
    if (!leads_to_peers(interface)) continue;
    survey.addresses.insert(survey.addresses.end(), interface.addresses.begin(), interface.addresses.end());
  }
  if (context_.opens_devices) find_withheld_ports(survey.profile);
  if (plan.probes() && context_.opens_devices) open_ports(plan, survey);
  if (plan.probes()) {
    predict(survey.profile);
    survey.view = view_of(survey.profile, plan.choice, plan.benches_degraded);
  }
  profile_ = survey.profile;
  return survey;
}

const Profile& LocalMachine::look() {
  const Survey fresh = survey({.purpose = Purpose::recall});
  if (fresh.unread) throw std::runtime_error("cannot read " + *fresh.unread);
  return profile_;
}

void LocalMachine::query_mtus() {
  for (Port& port : inventory_.ports) {
    if (mtu_would_tell(inventory_, port) && !file_closed_to_caller(port, {})) port.mtu = query_mtu(port);
  }
}

void LocalMachine::find_withheld_ports(Profile& profile) const {
  for (std::size_t index = 0; index < inventory_.ports.size(); ++index) {
    const std::string& file = inventory_.ports[index].device_file;
    if (cgroup_denies(file)) profile.ports[index].access = explain_open_failure(file, EPERM);
  }
  if (context_.runs_without_devices) leave_out_ungranted_fabric(profile);
}

// Libraries pass over a device that they cannot open, and no variable may name one.
Inventory LocalMachine::granted_inventory(const NodeView& node) const {
  Inventory granted = inventory_;
  granted.ports.clear();
  for (std::size_t index = 0; index < inventory_.ports.size(); ++index) {
    if (!node.ports[index].withheld() && node.ports[index].use != PortUse::management_only)
      granted.ports.push_back(inventory_.ports[index]);
  }
  return granted;
}

void LocalMachine::open_ports(const Plan& plan, Survey& survey) const {
  const NodeView node = view_of(survey.profile, plan.choice, plan.benches_degraded);
  survey.token = random_token();
  std::vector<Port> opened;
  for (std::size_t index = 0; index < inventory_.ports.size(); ++index) {
    const Port& port = inventory_.ports[index];
    PortFacts& facts = survey.profile.ports[index];
    const std::optional<Bench> bench = bench_of(node, node.ports[index], plan);
    const bool is_jobs = bench == Bench::none;
    if (!bench || (!is_jobs && context_.alone)) continue;
    auto open = open_port(port, port_choice(plan.choice, context_.config));
    if (!open && is_jobs) take_failure(facts, open.error());
    if (is_jobs && !facts.access) opened.push_back(port);
    if (!open) continue;
    if (is_jobs) facts.mtu = static_cast<int>((*open)->mtu());
    CardPort card{static_cast<int>(index),
                  port.fabric,
                  port.rate_gbps,
                  subnet_of(inventory_, port),
                  (*open)->address(),
                  static_cast<int>((*open)->mtu()),
                  node.ports[index].position,
                  *bench};
    survey.ports.push_back({std::move(card), std::move(*open)});
  }
  if (!context_.access_of_user || opened.empty()) return;
  const AccessErrors errors = context_.access_of_user(opened);
  for (PortFacts& facts : survey.profile.ports) {
    if (const auto error = errors.find(facts.label()); error != errors.end()) take_failure(facts, error->second);
  }
  std::erase_if(survey.ports, [&](const OpenPort& port) {
    const PortFacts& facts = survey.profile.ports[port.card.index];
    return facts.access || !facts.unprobed.empty();
  });
}

// What would hold in a job of nodes just like this one.
void LocalMachine::predict(Profile& profile) const {
  const Choice choice =
      first_choice({.summary = {.profiles = {{profile, RankSet::of(0)}}}}, {.asked = context_.options.fabric});
  const NodeView alone = view_of(profile, choice);
  const std::vector<std::string> usable = ready_ports(alone, choice.fabric);
  const Corrections corrections = corrections_for(alone, choice, usable);
  profile.would_change = !corrections.changes.empty() || !corrections.advice.empty();
  for (Finding& finding : profile.findings) {
    const auto counts = [&](const PortView& port) {
      return port.label() == finding.port && port.counts_for(choice.fabric);
    };
    if (std::none_of(alone.ports.begin(), alone.ports.end(), counts)) finding.severity = Severity::note;
  }
  const CounterSample counters =
      context_.read_counters ? context_.read_counters(inventory_.ports) : last_sample(context_.history);
  for (const Finding& finding : judge_host(inventory_, usable, counters)) profile.findings.push_back(finding);
}

Settlement LocalMachine::settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) {
  const NodeView node = view_of(profile_, choice);
  Settlement settlement = plain_settlement(node, choice, usable.value_or(context_.stored_ports.value_or(Hosts{})));
  // A stored port may have gone down since.
  std::erase_if(settlement.usable, [&](const std::string& label) {
    const PortFacts* port = port_named(profile_, label);
    return port == nullptr || port->fabric != choice.fabric || !port->active() || port->access || port->ignored ||
           is_internal(port->use);
  });
  Corrections corrections = corrections_for(node, choice, settlement.usable);
  settlement.changes = std::move(corrections.changes);
  settlement.advice = std::move(corrections.advice);
  reasoning_ = std::move(corrections.reasoning);
  return settlement;
}

Corrections LocalMachine::corrections_for(const NodeView& node, const Choice& choice,
                                          const std::vector<std::string>& usable) const {
  // The site's policy may let a job run with no port left. Nothing could be corrected then.
  if (choice.fabric != Fabric::tcp && usable.empty()) return {};
  Selection selection = selection_of(inventory_, choice, usable, context_.options.export_when);
  const auto is_rail = [&](const PortView& port) { return port.counts_for(choice.fabric) && !port.incidental(); };
  // Where the only RDMA port is a management NIC, to stay on TCP is as good a choice.
  selection.warns_of_slow_paths = context_.config.warn_slow_path && std::ranges::any_of(node.ports, is_rail);
  selection.lost_elsewhere = on_lost_rails(node, usable, choice);
  for (const PortView& port : node.ports) {
    if (contains(usable, port.label())) continue;
    if (const auto kind = why_aside(node, port, choice)) selection.aside[port.label()] = {*kind, port.network};
  }
  return correct_transport(granted_inventory(node), selection, context_.environment, context_.library_files);
}

TcpProbe* LocalMachine::tcp() {
  if (!tcp_) tcp_ = open_tcp_probe(context_.config.tcp_ports).value_or(nullptr);
  return tcp_->get();
}

std::string LocalMachine::host_name() const { return own_host_name(); }

std::unique_ptr<Meter> LocalMachine::open_meter(const std::string& label, const Choice& choice) {
  for (const Port& port : inventory_.ports) {
    if (port.label() == label)
      return fabric_check::open_meter(port, port_choice(choice, context_.config)).value_or(nullptr);
  }
  return nullptr;
}

std::string own_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace fabric_check
