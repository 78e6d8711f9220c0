// What users and administrators type.
#include "core/base/text.hpp"
#include "core/model/options.hpp"
#include "core/node/own_profile.hpp"
#include "core/observe/libraries/settings_syntax.hpp"
#include "core/observe/paste/paste.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/launchers.hpp"
#include "core/store/config_file.hpp"
#include "tests/fuzz/targets.hpp"

namespace fabric_check::fuzz {
namespace {

// Two ports of this kind, of which the job may use the second, and one of another kind.
Inventory inventory_with(Fabric fabric) {
  Inventory inventory{.interfaces = {{.name = "eth0", .addresses = {"10.0.0.2/24"}, .default_route = true},
                                     {.name = "docker0", .addresses = {"172.17.0.1/16"}, .host_local = true}},
                      .dapl = {{"ofa-v2-mlx5_1-1", "libdaploscm.so.2", "mlx5_1", 1}}};
  for (const std::string number : {"0", "1", "10"}) {
    inventory.ports.push_back({.device = "mlx5_" + number,
                               .fabric = number == "10" || fabric == Fabric::tcp ? Fabric::iwarp : fabric,
                               .state = PortState::active,
                               .gids = {{0, GidKind::roce_v1}, {3, GidKind::roce_v2_ipv4}},
                               .pkeys = {{0, 0xffff}, {2, 0x8001}},
                               .netdev = "rail" + number});
    inventory.interfaces.push_back({.name = "rail" + number, .addresses = {"10.1." + number + ".2/24"}});
  }
  return inventory;
}

void correct(const Inventory& inventory, const Selection& selection, Environment job) {
  const std::vector<Change> changes = correct_transport(inventory, selection, job).changes;
  for (const Change& change : changes) {
    demand(is_transport_variable(change.name) && change.value != "", "only listed variables change, never to nothing");
  }
  apply_changes(job, changes);
  without_our_changes(job);
}

}  // namespace

void pastes(std::string_view input) {
  auto machines = parse_pasted_machines(input);
  if (!machines) return demand_printable(machines.error());
  demand(!machines->empty(), "a paste shows a machine");
  for (PastedMachine& machine : *machines) {
    Inventory& inventory = machine.inventory;
    limit_ports(inventory);
    demand(!make_profile(inventory, {}, {}, 0).ports.empty() || !machine.remarks.empty(),
           "a pasted machine has a port, or a remark that says why not");
    if (inventory.ports.empty()) continue;
    const Port& port = inventory.ports.back();
    correct(inventory, {.fabric = port.fabric, .usable = {port.label()}}, {});
  }
}

void options(std::string_view input) {
  const auto parsed = parse_options(input);
  if (!parsed) return demand_printable(parsed.error());
  demand(input.size() <= max_options_bytes, "a long option is refused");
}

void hosts(std::string_view input) {
  if (const auto ranks = RankSet::parse(input)) demand(RankSet::parse(ranks->text()) == ranks, "ranks read back");
  const auto expanded = expand_hosts(input);
  if (!expanded) return demand_printable(expanded.error());
  demand(expanded->size() <= max_nodes, "a long list is refused");
  demand(expand_hosts(fold_hosts(*expanded)) == expanded, "a folded list expands to the same hosts");
}

void config(std::string_view input) {
  const auto parsed = parse_config(input, "site.toml", "gpu002");
  if (!parsed) return demand_printable(parsed.error());
  demand(parsed->timeout >= min_timeout && parsed->timeout <= max_timeout, "the timeout is in range");
}

// Lines of NAME=value. The name * stands for every variable, so that each one's parser sees each value.
void variables(std::string_view input) {
  Environment job;
  for (const std::string_view line : split(input, '\n')) {
    const std::size_t equals = std::min(line.find('='), line.size() - 1);
    const std::string value{line.substr(equals + 1)};
    if (line.front() != '*') job.emplace(line.substr(0, equals), value);
    for (const std::string_view name : transport_variables()) {
      if (line.front() == '*') job.emplace(name, value);
    }
  }
  job = without_our_changes(job);
  const Fabric fabric = std::array{Fabric::tcp, Fabric::ib, Fabric::roce, Fabric::opa}.at(input.size() % 4);
  for (const SettingsSyntax syntax : {SettingsSyntax::exact, SettingsSyntax::spaced, SettingsSyntax::sectioned})
    parse_settings(input, syntax);
  Selection selection{.fabric = fabric,
                      .interface = "eth0",
                      .misleading_interfaces = {"docker0"},
                      .providers = Providers{.working = {"tcp", "verbs"}, .broken = {{"psm3", "fi_ep_bind"}}}};
  if (fabric != Fabric::tcp) selection.usable = {"mlx5_1:1"};
  if (fabric == Fabric::roce) selection.gid_kind = GidKind::roce_v2_ipv4;
  if (fabric == Fabric::ib) selection.pkey = 0x8001;
  correct(inventory_with(fabric), selection, job);
}

}  // namespace fabric_check::fuzz
