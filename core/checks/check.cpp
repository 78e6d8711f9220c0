#include "core/checks/check.hpp"

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

std::vector<Finding> without_ranks(const Grouped<Finding>& findings) {
  std::vector<Finding> plain;
  for (const Group<Finding>& group : findings) plain.push_back(group.value);
  return plain;
}

}  // namespace

std::span<const Check* const> all_checks() {
#define FABRIC_CHECK_ADDRESS(name) &checks::name,
  static constexpr std::array all{FABRIC_CHECK_EACH_CHECK(FABRIC_CHECK_ADDRESS)};
#undef FABRIC_CHECK_ADDRESS
  return all;
}

const Check* find_check(std::string_view code) {
  for (const Check* check : all_checks()) {
    if (check->code == code) return check;
  }
  return nullptr;
}

std::vector<std::string> files_that_checks_read() {
  std::vector<std::string> paths;
  for (const Check* check : all_checks()) paths.insert(paths.end(), check->reads.begin(), check->reads.end());
  return paths;
}

bool takes_peers_to_see(std::string_view code) {
  const Check* check = find_check(code);
  return check != nullptr && check->possible_drain().value_or(Drain{}).returns == Returns::on_probation;
}

bool is_of_one_job(std::string_view code) {
  const Check* check = find_check(code);
  return check != nullptr && check->is_of_one_job;
}

bool shows_alone(std::string_view code) {
  const Check* check = find_check(symptom_of(code));
  return check != nullptr && check->drain && !takes_peers_to_see(code);
}

std::string_view symptom_of(std::string_view code) {
  if (code == checks::no_subnet_manager.code) return checks::port_init.code;
  return code == checks::fabric_unreachable.code ? checks::pair_unreachable.code : code;
}

void Report::sight(Finding finding, const RankSet& ranks, Loss loss, std::optional<Excuse> excuse,
                   std::vector<std::string> active_ports) {
  add(finding, ranks);
  if (finding.severity == Severity::note) return;
  add_to(assessment_.sightings, Sighting{check_.finding(std::move(finding)), loss, excuse, std::move(active_ports)},
         ranks);
}

std::vector<Finding> judge_host(const Inventory& inventory, const std::vector<std::string>& used_ports,
                                const CounterSample& counters) {
  Host host{inventory, {}, counters};
  for (const Port& port : inventory.ports) {
    if (contains(used_ports, port.label())) host.used_ports.push_back(&port);
  }
  Assessment assessment;
  run_checks(&Check::on_host, host, RankSet::of(0), assessment);
  return without_ranks(assessment.findings);
}

std::vector<Finding> judge_gpu_paths(const Inventory& inventory, const std::vector<std::string>& used_ports,
                                     const std::vector<std::string>& lost_ports) {
  if (!inventory.gpus) return {};
  GpuPaths paths{*inventory.gpus, {}, inventory.driverless_cards};
  for (const Port& port : inventory.ports) {
    if (contains(used_ports, port.label())) paths.used_ports.push_back(&port);
    if (contains(lost_ports, port.label())) paths.lost_cards.push_back(port.pci_address);
  }
  Assessment assessment;
  run_checks(&Check::on_gpus, paths, RankSet::of(0), assessment);
  return without_ranks(assessment.findings);
}

std::vector<Finding> judge_image(const Image& image) {
  Assessment assessment;
  run_checks(&Check::on_image, image, RankSet::of(0), assessment);
  return without_ranks(assessment.findings);
}

std::vector<Finding> judge_counter_events(const std::vector<CounterEvent>& events, std::int64_t now) {
  std::map<std::string, std::vector<CounterEvent>, decltype(&natural_less)> by_port{natural_less};
  for (const CounterEvent& event : events) by_port[event.port].push_back(event);
  Assessment assessment;
  for (const auto& [port, own] : by_port) run_checks(&Check::on_counters, {port, own, now}, RankSet::of(0), assessment);
  return without_ranks(assessment.findings);
}

Grouped<Finding> addressing_mismatches(const Grouped<NodeView>& nodes, Fabric fabric) {
  Assessment assessment;
  run_checks(&Check::on_addressing, {nodes, fabric}, ranks_in(nodes), assessment);
  return assessment.findings;
}

}  // namespace fabric_check
