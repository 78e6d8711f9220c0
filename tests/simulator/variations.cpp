#include "tests/simulator/variations.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>

#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"
#include "tests/simulator/digest.hpp"
#include "tests/simulator/random.hpp"
#include "tests/simulator/site.hpp"

namespace fabric_check::simulator {
namespace {

enum class Compute { one_subnet, planes, roce_rails, routed_roce, efa };
constexpr auto names_of(Compute /*tag*/) {
  return std::array{"one-subnet", "planes", "roce-rails", "routed-roce", "efa"};
}
enum class Breakage { none, rail_dead, rail_down, node_dead, node_down };
constexpr auto names_of(Breakage /*tag*/) {
  return std::array{"none", "rail-dead", "rail-down", "node-dead", "node-down"};
}

constexpr int storage_wiring = 40;
constexpr int storage_sm_lid = 90;
constexpr Duration least_wait = 45ms;  // Just under one volley.

struct Design {
  int nodes = 0;
  Compute compute = Compute::one_subnet;
  int rails = 0;
  double gbps = 0;
  Breakage breakage = Breakage::none;
  int victim = 0;
  int lost_rail = 0;
  bool has_history = false;

  [[nodiscard]] bool on_ethernet() const { return compute == Compute::roce_rails || compute == Compute::routed_roce; }
};

Design draw_design(Random& random) {
  Design design{.nodes = random.chance(0.03) ? random.between(9, 12) : random.between(2, 4)};
  design.compute = static_cast<Compute>(random.below(names_of(Compute{}).size()));
  design.rails = 1 << random.below(4);
  design.gbps = 100 << random.below(3);
  if (random.chance(0.5)) design.breakage = static_cast<Breakage>(random.between(design.rails > 1 ? 1 : 3, 4));
  design.victim = random.below(design.nodes);
  design.lost_rail = random.below(design.rails);
  // Two nodes that have never had an echo cannot tell a fault from a network that nobody uses.
  design.has_history = random.chance(0.5) || (design.nodes == 2 && design.breakage != Breakage::none);
  return design;
}

void add_compute_ports(const Design& design, MadeMachine& machine) {
  for (int rail = 0; rail < design.rails; ++rail) {
    const CardKind apart{rail, design.gbps};
    const CardKind joined{0, design.gbps};
    if (design.compute == Compute::one_subnet) machine.add_infiniband(joined);
    if (design.compute == Compute::planes) machine.add_infiniband(apart, rail + 1);
    if (design.compute == Compute::roce_rails) machine.add_roce(apart, rail);
    if (design.compute == Compute::routed_roce) machine.add_roce(apart, std::nullopt);
    if (design.compute == Compute::efa) machine.add_other(Fabric::efa, joined);
  }
}

// Storage is narrower than the compute network, or on Ethernet beside another fabric under four times as wide.
void add_storage(const Design& design, Random& random, MadeMachine& machine) {
  const int ports = random.between(1, 2);
  const double compute = design.rails * design.gbps;
  const bool infiniband = random.chance(0.5);
  const double share = design.on_ethernet() ? (infiniband ? 0.25 : 0.5) : infiniband ? 0.5 : 2;
  const double gbps = std::min(design.gbps / (design.on_ethernet() ? 2 : 1), compute * share / ports);
  const CardKind kind{
      storage_wiring + (infiniband ? 0 : 1), gbps,
      infiniband && design.compute == Compute::one_subnet && design.rails > 2 && random.chance(0.5) ? "CX7" : "CX6"};
  const bool filtered = random.chance(0.3);
  for (int port = 0; port < ports; ++port) {
    if (infiniband) machine.add_infiniband(kind, storage_sm_lid);
    if (!infiniband) machine.add_roce(kind, storage_wiring);
    machine.cables.back().dead = filtered;
  }
}

// `random` must be the same for every node.
void add_extras(const Design& design, Random random, MadeMachine& machine) {
  if (random.chance(0.5)) add_storage(design, random, machine);
  if (random.chance(0.6)) {
    machine.add_management_nic(25 << random.below(4));
    machine.cables.back().dead = random.chance(0.5);
  }
  if (random.chance(0.2)) machine.add_port_without_gid();
  if (random.chance(0.2)) machine.add_representors(random.between(1, 4));
  if (random.chance(0.2)) machine.add_smi_devices();
  if (random.chance(0.4)) machine.add_gpu_switch_ports(random.chance(0.5) ? "MT_0000001121" : "NEXT_YEAR");
}

void rename_devices(Random& random, MadeMachine& machine) {
  std::vector<Port>& ports = machine.inventory.ports;
  const std::vector<int> numbers = random.shuffled(static_cast<int>(ports.size()));
  std::map<std::string, std::string> names;
  for (Port& port : ports)
    port.device = names.try_emplace(port.device, fmt::format("hca{}", numbers[names.size()])).first->second;
  std::map<std::string, Cable> cables;
  for (std::size_t index = 0; index < ports.size(); ++index) cables[ports[index].label()] = machine.cables[index];
  sort_ports(ports);
  for (std::size_t index = 0; index < ports.size(); ++index) machine.cables[index] = cables[ports[index].label()];
}

// The compute ports are the first on the bus, whatever their names.
std::optional<int> rail_of(const Design& design, const Port& port) {
  const int card = parse_integer<int>(port.pci_address.substr(5, 2), 16).value() - 16;
  return card < design.rails && !port.device_file.empty() && port.number == 1 ? std::optional{card} : std::nullopt;
}

void break_ports(const Design& design, MadeMachine& machine) {
  const bool whole = design.breakage == Breakage::node_dead || design.breakage == Breakage::node_down;
  for (const Port& port : machine.inventory.ports) {
    const std::optional<int> rail = rail_of(design, port);
    if (design.breakage == Breakage::none || !rail || (!whole && *rail != design.lost_rail)) continue;
    machine.cable(port.label()).dead = true;
    if (design.breakage == Breakage::rail_down || design.breakage == Breakage::node_down)
      machine.take_down(port.label());
  }
}

void break_an_extra(const Design& design, Random& random, MadeMachine& machine) {
  const Port& port = machine.inventory.ports[random.below(static_cast<int>(machine.cables.size()))];
  if (rail_of(design, port)) return;
  machine.cable(port.label()).dead = true;
  if (random.chance(0.5)) machine.take_down(port.label());
}

// What a check means, in terms that no name and no order changes.
struct Meaning {
  Outcome outcome = Outcome::unknown;
  Fabric fabric = Fabric::tcp;
  std::map<int, std::set<int>> rails;           // By node, if the job runs. -1 stands for any other port.
  std::set<std::pair<int, std::string>> named;  // Nodes, with the codes of their warnings and errors.
  std::set<int> drained;

  bool operator==(const Meaning&) const = default;
};

Meaning meaning_of(const Design& design, Site& site, const std::vector<int>& order, const Verdict& verdict) {
  Meaning meaning{verdict.outcome, verdict.choice.value().fabric};
  for (int rank = 0; rank < design.nodes; ++rank) {
    const int node = order[rank];
    for (const std::string& label : verdict.verified() ? value_of(verdict.nodes, rank)->usable : Hosts{}) {
      meaning.rails[node].insert(rail_of(design, site.machines[node].port(label)).value_or(-1));
    }
    for (const auto& [finding, ranks] : verdict.findings) {
      // Of two nodes in different subnets, it names the one that probed.
      if (ranks.has(rank) && finding.severity != Severity::note && finding.code != "subnets-differ")
        meaning.named.emplace(node, finding.code);
    }
    if (proved(verdict).has(rank)) meaning.drained.insert(node);
  }
  return meaning;
}

// What the design calls for, so that the two clusters cannot agree in being wrong.
bool is_right(const Design& design, const Meaning& meaning) {
  const bool names_victim = std::any_of(meaning.named.begin(), meaning.named.end(),
                                        [&](const auto& one) { return one.first == design.victim; });
  if (design.breakage == Breakage::node_dead || design.breakage == Breakage::node_down) {
    const bool provable = design.breakage == Breakage::node_down ? design.has_history : design.nodes > 2;
    return meaning.outcome == Outcome::failed && names_victim &&
           meaning.drained == (provable ? std::set{design.victim} : std::set<int>{});
  }
  std::set<int> rails;
  for (int rail = 0; rail < design.rails; ++rail) rails.insert(rail);
  std::map<int, std::set<int>> kept;
  for (int node = 0; node < design.nodes; ++node) {
    kept[node] = rails;
    const bool shares_loss = node == design.victim || design.compute != Compute::one_subnet;
    if (design.breakage != Breakage::none && shares_loss) kept[node].erase(design.lost_rail);
  }
  return meaning.rails == kept && meaning.drained.empty() &&
         (design.breakage == Breakage::none ? meaning.outcome == Outcome::ok : names_victim);
}

}  // namespace

VariationResult check_variation(std::uint64_t seed) {
  Random random{seed};
  const Design design = draw_design(random);
  const Random extras{random.bits()};
  Site plain{design.nodes, [&](MadeMachine& machine) { add_compute_ports(design, machine); }};
  Site varied = plain;
  const bool on_all = random.chance(0.7);
  for (MadeMachine& machine : varied.machines) {
    if (on_all || random.chance(0.5)) add_extras(design, extras, machine);
    if (random.chance(0.5)) rename_devices(random, machine);
  }
  std::vector<int> in_order(design.nodes);
  std::iota(in_order.begin(), in_order.end(), 0);
  const std::vector<int> shuffled = random.shuffled(design.nodes);
  for (Site* site : {&plain, &varied}) {
    if (design.has_history) site->job();
    break_ports(design, site->machines[design.victim]);
  }
  if (random.chance(0.3)) break_an_extra(design, random, varied.machines[random.below(design.nodes)]);

  const Verdict usual = plain.job();
  const Run run = varied.run_job(shuffled);
  const Meaning expected = meaning_of(design, plain, in_order, usual);
  const Meaning found = meaning_of(design, varied, shuffled, run.enacted.at(0));
  const bool waited = design.breakage == Breakage::none && run.last_answer() >= least_wait * (design.nodes > 4 ? 2 : 1);
  const char* breach = !is_right(design, expected) ? "the plain cluster is misjudged"
                       : found != expected         ? "the variation differs"
                       : waited                    ? "a healthy job waited"
                                                   : nullptr;
  VariationResult result{design.breakage != Breakage::none};
  if (breach == nullptr) return result;
  result.breach =
      fmt::format("seed {}: {}: {} nodes, {} {} rails, {} history, {} of n{}; plain: {}; varied: {}", seed, breach,
                  design.nodes, design.rails, name_of(design.compute), design.has_history ? "a" : "no",
                  name_of(design.breakage), design.victim, digest(usual), digest(run.enacted.at(0)));
  return result;
}

}  // namespace fabric_check::simulator
