#include "core/step/step_orders.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/checks/host/host.hpp"
#include "core/exchange/outlines.hpp"
#include "core/model/memlock.hpp"
#include "core/observe/sysfs/locality.hpp"
#include "core/report/tables.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/launchers.hpp"

namespace fabric_check {
namespace {

constexpr const char* shown_variable = "FABRIC_CHECK_SHOWN";
constexpr const char* fabric_variable = "FABRIC_CHECK_FABRIC";
constexpr const char* ports_variable = "FABRIC_CHECK_PORTS";
constexpr std::size_t max_passed_on_bytes = 64 << 10;

std::string mark_of(const std::string& text) {
  return fmt::format("{:08x}", std::hash<std::string>{}(text)&0xffffffff);
}
std::string mark_of(const Finding& finding) { return mark_of(finding.message); }
std::string mark_of(const Change& change) { return mark_of(change.name + "=" + change.value.value_or("")); }

std::string mark_of(const RailCount& rails) { return mark_of(fmt::format("{} of {}", rails.left, rails.all)); }

std::string marks_of(const Verdict& verdict) {
  std::string marks;
  const auto add = [&](const std::string& mark) {
    if (marks.size() < max_passed_on_bytes / 16 && marks.find(mark) == std::string::npos) marks += mark + ",";
  };
  for (const auto& [finding, ranks] : verdict.findings) add(mark_of(finding));
  for (const auto& [node, ranks] : verdict.nodes) {
    for (const Change& change : node.changes) add(mark_of(change));
    if (node.rails.is_short()) add(mark_of(node.rails));
  }
  return marks;
}

bool corrects(const StepFacts& step, const Verdict& verdict) {
  return verdict.verified() && step.options.export_when != ExportWhen::never;
}

// Passes this node's own values in settings files. A real variable overrides these files, and on the other nodes the
// files do not exist.
void add_settings_files(const StepFacts& step, const std::vector<Change>& own, std::vector<Change>& script) {
  const std::string directory = step.request.directory();
  const std::string ucx = settings_file(own, script, "UCX_");
  const std::string nccl = settings_file(own, script, "NCCL_");
  if (!ucx.empty() && !step.original.contains("UCX_CONFIG_DIR") && replace_file(directory + "/ucx.conf", ucx, 0600)) {
    script.push_back({.name = "UCX_CONFIG_DIR", .value = directory});
  }
  const bool users_own = step.original.contains("NCCL_CONF_FILE") ||
                         access((variable_in(step.original, "HOME") + "/.nccl.conf").c_str(), F_OK) == 0;
  if (!nccl.empty() && !users_own && replace_file(directory + "/nccl.conf", nccl, 0600)) {
    script.push_back({.name = "NCCL_CONF_FILE", .value = directory + "/nccl.conf"});
  }
}

// A script gets no tidying, which would defeat its own "${NAME:-...}" defaults. The script's tasks still get it.
std::vector<Change> script_changes(const StepFacts& step, const Verdict& verdict, int rank) {
  Grouped<Settlement> nodes = verdict.nodes;
  for (auto& [node, ranks] : nodes) std::erase_if(node.changes, [](const Change& change) { return change.tidying; });
  std::vector<Change> changes = changes_for_script(nodes);
  add_settings_files(step, value_of(nodes, rank)->changes, changes);
  return changes;
}

Environment wanted_environment(const StepFacts& step, const PlacedResult& placed) {
  const Verdict& verdict = placed.verdict();
  const bool script = step.request.script;
  Environment wanted = step.original;
  for (const char* stale : {fabric_variable, ports_variable}) wanted.erase(stale);
  wanted[verdict_variable] = name_of(verdict.outcome);
  if (verdict.choice) wanted[fabric_variable] = name_of(verdict.choice->fabric);
  // A script gets only what all nodes have in common, so an outline is enough.
  if (const Settlement* own = script ? value_of(verdict.nodes, placed.rank) : placed.own()) {
    const bool alike =
        ranks_where(verdict.nodes, [&](const Settlement& node) { return node.usable != own->usable; }).empty();
    if (alike || !script) wanted[ports_variable] = join(own->usable, ",");
    if (corrects(step, verdict)) {
      apply_changes(wanted, script ? script_changes(step, verdict, placed.rank) : own->changes);
    }
  }
  if (!script) return wanted;
  for (const char* stale : {shown_variable, result_variable}) wanted.erase(stale);
  if (const std::string marks = marks_of(verdict); !marks.empty()) wanted[shown_variable] = marks;
  const bool lists_every_node = !has_outlines(verdict.nodes) && (verdict.silent.empty() || !verdict.verified());
  const std::string text = step.passes_result_on && lists_every_node ? brief_result(placed.result) : "";
  if (!text.empty() && text.size() <= max_passed_on_bytes) wanted[result_variable] = text;
  return wanted;
}

// Whether the verdict has a warning or error that the job's own variables and limits would not cause on every node.
bool has_trouble_of_its_own(const Verdict& verdict) {
  const auto is_own = [&](const Finding& finding) {
    if (checks::memlock_repaired.made(finding) || checks::ofi_provider_broken.made(finding) ||
        checks::slow_path.made(finding))
      return false;
    return finding.severity != Severity::note;
  };
  return !ranks_where(verdict.findings, is_own).empty();
}

}  // namespace

std::string brief_result(StoredResult result) {
  Verdict brief{result.verdict.outcome, result.verdict.decider, result.verdict.choice};
  brief.waived = true;
  brief.alike = result.verdict.alike;
  for (const auto& [node, ranks] : result.verdict.nodes) add_to(brief.nodes, Settlement{.usable = node.usable}, ranks);
  result.verdict = brief;
  return encode_result(result);
}

std::vector<Directive> message_orders(const StepFacts& step, const PlacedResult& placed, bool refuses) {
  const Options& options = step.options;
  const Hosts& hosts = placed.hosts;
  Verdict verdict = placed.verdict();
  const bool asked_to_speak = refuses || options.verbose || options.full;
  if (step.follows_a_component && !asked_to_speak && !has_trouble_of_its_own(verdict)) return {};
  if (!step.request.script && step.request.nodes == 1 && !asked_to_speak) {
    // Each of the job's nodes may have such a step, and none knows what the others have said.
    verdict.findings = within(verdict.findings, RankSet::of(placed.rank));
    verdict.nodes = within(verdict.nodes, RankSet::of(placed.rank));
  }
  if (!step.request.script && !step.request.typed && !refuses) {
    const std::string shown = variable_in(step.given, shown_variable);
    const auto was_shown = [&](const auto& item) { return shown.find(mark_of(item)) != std::string::npos; };
    std::erase_if(verdict.findings, [&](const Group<Finding>& group) { return was_shown(group.value); });
    for (auto& [node, ranks] : verdict.nodes) {
      std::erase_if(node.changes, was_shown);
      if (was_shown(node.rails)) node.rails = {};
    }
  }
  Lines lines = options.verbose && !verdict.nodes.empty() ? port_table(verdict.nodes, hosts) : Lines{};
  append(lines, pair_matrices(verdict, hosts));
  const Style style{.verbose = options.verbose, .in_job = true};
  const Lines findings = finding_lines(verdict.findings, hosts, style);
  append(lines, findings);
  append(lines, correction_lines(verdict, hosts, options.export_when, style, left_out_ports(placed, step.hidden)));
  const RankSet repaired = checks::memlock_repaired.nodes_in(verdict.findings);
  if (!repaired.empty() && corrects(step, verdict)) {
    lines.push_back(fmt::format("corrected: {}: tasks get the node's own locked-memory limit",
                                fold_hosts(hosts_of(hosts, repaired))));
  }
  if (options.verbose || options.full) lines.push_back(outcome_line(verdict));
  if (refuses) {
    lines.emplace_back("job refused before it started");
  } else if (!verdict.verified() && !findings.empty()) {
    lines.push_back(fmt::format("the verdict is {}; the job runs unchanged", name_of(verdict.outcome)));
  }
  std::vector<Directive> orders;
  for (std::string& line : lines) orders.push_back({Order::say, "", std::move(line)});
  return orders;
}

std::vector<Directive> environment_orders(const StepFacts& step, const PlacedResult& placed) {
  const Environment wanted = wanted_environment(step, placed);
  std::vector<Directive> orders;
  for (const auto& [name, value] : wanted) {
    const auto given = step.given.find(name);
    if (given == step.given.end() || given->second != value) orders.push_back({Order::set, name, value});
  }
  for (const auto& [name, value] : step.given) {
    if (!wanted.contains(name)) orders.push_back({Order::unset, name});
  }
  const Verdict& verdict = placed.verdict();
  if (corrects(step, verdict) && verdict.choice && verdict.choice->fabric != Fabric::tcp &&
      is_repairable(step.memlock)) {
    orders.push_back({Order::lift_memlock});
  }
  return orders;
}

std::vector<Directive> restart_count_orders(const Environment& job, int own_restarts) {
  if (own_restarts == 0) return {};
  const int restarts = parse_integer<int>(variable_in(job, restart_variable)).value_or(0) - own_restarts;
  return {restarts > 0 ? Directive{Order::set, restart_variable, std::to_string(restarts)}
                       : Directive{Order::unset, restart_variable}};
}

std::vector<Directive> locality_orders(const StepFacts& step, const Inventory& inventory, const PlacedResult& placed) {
  const std::optional<Choice>& choice = placed.verdict().choice;
  if (!placed.verdict().verified() || !choice || placed.own() == nullptr) return {};
  const std::vector<std::string>& usable = placed.own()->usable;
  std::vector<Port> ports = inventory.ports;
  std::erase_if(ports, [&](const Port& port) { return !contains(usable, port.label()); });
  std::vector<Directive> orders;
  for (const auto& [label, cpus] : cpus_near_ports("", ports)) {
    Directive& order = orders.emplace_back(Directive{Order::near, cpus});
    if (step.options.export_when != ExportWhen::always) continue;
    const Selection selection = selection_of(inventory, *choice, usable, ExportWhen::always);
    for (const Change& change : nearest_port_variables(inventory, selection, label)) {
      if (change.value && !step.original.contains(change.name)) order.value += change.name + "=" + *change.value + "\n";
    }
  }
  if (orders.empty()) return orders;
  const Finding far = far_task(usable, orders.front().key);
  const std::string warning = finding_lines({{far, RankSet::of(placed.rank)}}, placed.hosts, {}).front();
  orders.push_back({Order::far, "", step.follows_a_component ? "" : warning});
  return orders;
}

}  // namespace fabric_check
