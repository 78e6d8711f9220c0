#include "core/node/local_machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "core/base/network.hpp"
#include "core/base/system/background.hpp"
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
#include "core/node/port_details.hpp"
#include "core/node/site_rails.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/probe/access_faults.hpp"
#include "core/probe/load/rc_meter.hpp"
#include "core/probe/open_port.hpp"
#include "core/probe/subnet_manager.hpp"
#include "core/probe/tcp/tcp_sockets.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/frame/names.hpp"
#include "core/stacks/frame/paths.hpp"

namespace fabric_check {
namespace {

std::vector<std::string> peer_addresses(const Inventory& inventory) {
  std::vector<std::string> addresses;
  for (const Interface& interface : inventory.interfaces) {
    if (leads_to_peers(interface))
      addresses.insert(addresses.end(), interface.addresses.begin(), interface.addresses.end());
  }
  return addresses;
}

void take_failure(PortFacts& port, const AccessError& error) {
  const bool may_be_ours = error.fault == AccessFault::library_missing || error.fault == AccessFault::other;
  if (may_be_ours && !traits_of(port.fabric).opens_outside_jobs) {
    port.unprobed = printable(error.detail, 200);
  } else {
    port.access = error;
  }
}

PortChoice port_choice(const std::optional<Choice>& choice, const Config& config, const Path& path = {}) {
  return {choice ? choice->gid_kind : std::nullopt, choice ? choice->pkey : std::nullopt, config.through_rdma_cm, path};
}

// Whoever lists a port in a variable means to use it.
void note_ports_in_variables(const Environment& job, Profile& profile) {
  for (const auto& [name, value] : job) {
    if (!is_transport_variable(name) || value.starts_with('^') || name.ends_with("_exclude")) continue;
    for (PortFacts& port : profile.ports) port.in_variables = port.in_variables || mentions(value, port.device);
  }
}

// What a job would choose if all of its nodes were identical to this node.
Choice choice_alone(const Profile& profile, const Options& options) {
  return first_choice({.summary = {.profiles = {{profile, RankSet::of(0)}}}}, {.asked = options.fabric});
}

}  // namespace

Inventory read_inventory_or_throw(const std::string& root, Partitions partitions) {
  auto inventory = read_inventory(root, files_that_checks_read(), nullptr, partitions);
  if (!inventory) throw std::runtime_error(inventory.error());
  return std::move(*inventory);
}

void LocalMachine::inspect_ahead(const Plan& plan) {
  Inspection first = inspect(plan);
  ahead_.emplace(plan, std::move(first));
}

Inspection LocalMachine::inspect(const Plan& plan) {
  if (auto ahead = std::exchange(ahead_, std::nullopt); ahead && ahead->first == plan) return std::move(ahead->second);
  if (has_looked_ && (plan.is_alternative || plan.purpose == Purpose::path)) return inspect_again(plan);
  Inventory found = context_.read_inventory(partitions_for(plan));
  if (auto cause = unread_cause(found, context_.config)) return {.unread = std::move(cause)};
  inventory_ = std::move(found);
  limit_ports(inventory_);
  if (context_.read_gpus && !gpus_) gpus_ = context_.read_gpus(inventory_);
  inventory_.gpus = gpus_;
  recall_ways(inventory_, context_.history);
  if (context_.opens_devices) query_mtus();
  const bool is_root = context_.opens_devices && geteuid() == 0 && plan.probes();
  recall_managers(inventory_, context_.history, is_root ? ask_manager_guid : nullptr, !plan.lossy.empty());
  Inspection inspection{
      make_profile(inventory_, context_.config, context_.history, context_.wall_clock(), context_.boot)};
  inspection.layout = layout_of(inventory_);
  inspection.shared = plan.may_confirm() && context_.runs_another_job();
  inspection.profile.observing = context_.observing;
  inspection.profile.memlock = context_.memlock;
  inspection.profile.providers = context_.providers;
  inspection.profile.has_stored_result = context_.stored_ports.has_value();
  inspection.addresses = peer_addresses(inventory_);
  if (context_.opens_devices) find_withheld_ports(inspection.profile);
  note_ports_in_variables(context_.environment, inspection.profile);
  const Inventory probed = as_probed(plan);
  if (plan.probes() && context_.opens_devices) {
    open_ports(plan, probed, inspection);
    check_access_of_user(plan, probed, inspection);
  }
  if (!context_.alone) inspection.profile.paths = named_paths(probed, inspection.profile, plan);
  if (plan.probes()) {
    predict(inspection.profile);
    inspection.view = view_of(inspection.profile, plan.choice, plan.benches_degraded);
  }
  profile_ = inspection.profile;
  has_looked_ = true;
  has_probed_ = has_probed_ || plan.probes();
  return inspection;
}

// Opens the same ports on another path. What is known about the node stays unchanged.
Inspection LocalMachine::inspect_again(const Plan& plan) const {
  Inspection inspection{.profile = profile_, .addresses = peer_addresses(inventory_), .layout = layout_of(inventory_)};
  inspection.shared = plan.may_confirm() && context_.runs_another_job();
  const Inventory probed = as_probed(plan);
  if (context_.opens_devices) open_ports(plan, probed, inspection);
  inspection.view = view_of(inspection.profile, plan.choice, plan.benches_degraded);
  if (plan.is_alternative) inspection.profile.paths = named_paths(probed, inspection.profile, plan);
  // A stored result has left the dead ports out already.
  if (!has_probed_ && context_.stored_ports) {
    std::erase_if(inspection.ports, [&](const OpenPort& port) {
      return !contains(*context_.stored_ports, inspection.profile.ports[port.card.index].label());
    });
  }
  return inspection;
}

// A first round uses the address that the job's own settings name, so that the job need not wait for the default
// address to fail. Only a step has the job's settings, and a step changes no record.
Inventory LocalMachine::as_probed(const Plan& plan) const {
  Inventory probed = plan.choice ? under_choice(inventory_, *plan.choice) : inventory_;
  for (Port& port : probed.ports) {
    if (plan.purpose == Purpose::probe && port.address == 0)
      port.address = named_address(port, context_.environment, context_.library_files);
  }
  return probed;
}

std::vector<NamedPath> LocalMachine::named_paths(const Inventory& inventory, const Profile& profile,
                                                 const Plan& plan) const {
  const bool are_roots = !context_.site_files.values.empty();
  if (!names_path(context_.environment, are_roots ? context_.site_files : context_.library_files)) return {};
  NodeContext context = context_;
  if (are_roots) context.library_files = context_.site_files;
  const std::optional<Choice>& known = plan.probes() ? plan.choice : context_.stored_choice;
  const Choice choice = known ? *known : choice_alone(profile, context_.options);
  const NodeView node = view_of(profile, choice);
  return corrections_for(context, inventory, node, choice, ready_ports(node, choice.fabric)).paths;
}

const Profile& LocalMachine::look() {
  if (has_looked_) return profile_;
  const Inspection fresh = inspect({.purpose = Purpose::recall});
  if (fresh.unread) throw std::runtime_error("cannot read " + *fresh.unread);
  return profile_;
}

// After a loss, another partition may be the cure.
Partitions LocalMachine::partitions_for(const Plan& plan) const {
  const bool needs_all = plan.purpose == Purpose::retest || (plan.choice && plan.choice->pkey) ||
                         context_.stored_choice.value_or(Choice{}).pkey ||
                         names_partition(context_.environment, context_.library_files) ||
                         names_partition({}, context_.site_files);
  return needs_all ? Partitions::all : Partitions::up_to_own;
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

void LocalMachine::open_ports(const Plan& plan, const Inventory& inventory, Inspection& inspection) const {
  const NodeView node = view_of(inspection.profile, plan.choice, plan.benches_degraded);
  inspection.token = random_token();
  for (std::size_t index = 0; index < inventory.ports.size(); ++index) {
    const Port& port = inventory.ports[index];
    PortFacts& facts = inspection.profile.ports[index];
    const std::optional<Bench> bench = bench_of(node, node.ports[index], plan);
    const bool is_jobs = bench == Bench::none;
    if (!bench || (!is_jobs && context_.alone)) continue;
    auto open = open_port(port, port_choice(plan.choice, context_.config, plan.path));
    if (!open && is_jobs) take_failure(facts, open.error());
    if (!open) continue;
    if (is_jobs) facts.mtu = static_cast<int>((*open)->mtu());
    CardPort card{static_cast<int>(index),
                  port.fabric,
                  port.rate_gbps,
                  forwarding_gid(port) == nullptr ? subnet_of(inventory, port) : "routed",
                  (*open)->address(),
                  static_cast<int>((*open)->mtu()),
                  node.ports[index].position,
                  *bench};
    inspection.ports.push_back({std::move(card), std::move(*open)});
  }
}

void LocalMachine::check_access_of_user(const Plan& plan, const Inventory& inventory, Inspection& inspection) const {
  if (!context_.access_of_user) return;
  const NodeView node = view_of(inspection.profile, plan.choice, plan.benches_degraded);
  std::vector<Port> opened;
  for (std::size_t index = 0; index < inventory.ports.size(); ++index) {
    if (node.ports[index].ready_for(node.fabric)) opened.push_back(inventory.ports[index]);
  }
  if (opened.empty()) return;
  const AccessErrors errors = context_.access_of_user(opened);
  for (PortFacts& facts : inspection.profile.ports) {
    if (const auto error = errors.find(facts.label()); error != errors.end()) take_failure(facts, error->second);
  }
  std::erase_if(inspection.ports, [&](const OpenPort& port) {
    const PortFacts& facts = inspection.profile.ports[port.card.index];
    return facts.access || !facts.unprobed.empty();
  });
}

// Adds the findings, and notes any correction, for a job whose nodes are all identical to this node.
void LocalMachine::predict(Profile& profile) const {
  const Choice choice = choice_alone(profile, context_.options);
  const NodeView alone = view_of(profile, choice);
  std::vector<std::string> usable = ready_ports(alone, choice.fabric);
  std::erase_if(usable, [&](const std::string& label) { return is_listed(context_.hidden_devices, label); });
  const Corrections corrections = corrections_for(context_, inventory_, alone, choice, usable);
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
  std::vector<std::string> lost;
  for (const PortView& port : alone.ports) {
    if (port.counts_for(choice.fabric) && !port.active() && (port.relied_on() || port.was_cabled))
      lost.push_back(port.label());
  }
  for (const Finding& finding : judge_gpu_paths(inventory_, usable, lost)) profile.findings.push_back(finding);
}

Settlement LocalMachine::settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) {
  const NodeView node = view_of(profile_, choice);
  Settlement settlement = plain_settlement(node, choice, usable.value_or(context_.stored_ports.value_or(Hosts{})));
  // A stored port may have gone down since.
  std::erase_if(settlement.usable, [&](const std::string& label) {
    const PortFacts* port = port_named(profile_, label);
    return port == nullptr || port->fabric != choice.fabric || !port->active() || port->access || port->ignored ||
           is_internal(port->use) || contains(context_.hidden_devices, port->device);
  });
  settlement.rails.left = static_cast<int>(settlement.usable.size());
  Corrections corrections = corrections_for(context_, inventory_, node, choice, settlement.usable);
  settlement.changes = std::move(corrections.changes);
  settlement.advice = std::move(corrections.advice);
  reasoning_ = std::move(corrections.reasoning);
  return settlement;
}

TcpProbe* LocalMachine::tcp() {
  if (!tcp_) tcp_ = open_tcp_probe(context_.config.tcp_ports).value_or(nullptr);
  return tcp_->get();
}

std::string LocalMachine::host_name() const { return own_host_name(); }

std::unique_ptr<Meter> LocalMachine::open_meter(const std::string& label, const Choice& choice) {
  for (const Port& port : under_choice(inventory_, choice).ports) {
    if (port.label() == label)
      return fabric_check::open_meter(port, port_choice(choice, context_.config)).value_or(nullptr);
  }
  return nullptr;
}

std::vector<PortDetail> LocalMachine::describe(const Choice& choice) {
  const auto known = known_details(inventory_, view_of(profile_, choice), context_.history, context_.wall_clock());
  const auto ask = [known, ports = inventory_.ports] { return with_fresh_details(known, ports); };
  return finish_by(now() + describing_time, ask).value_or(known);
}

std::string own_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace fabric_check
