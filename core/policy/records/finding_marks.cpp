#include "core/policy/records/finding_marks.hpp"

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/standing_findings.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_finding_marks = 16;
constexpr std::size_t max_switch_port_bytes = 80;
constexpr std::string_view no_rail = "-";
constexpr std::string_view coming_and_going = "it comes and goes";
constexpr std::array kinds_by_loss{marks::warning, marks::lost, marks::error};

bool names_port(const Mark& mark, const std::string& label) { return contains(ports_in(mark.port), label); }

Mark mark_of(const PortFinding& finding, const std::string& label) {
  std::string observed = finding.comes_and_goes() ? std::string{coming_and_going} : finding.observed;
  if (finding.booting) observed += "; the node has only just booted";
  return {std::string{kinds_by_loss.at(static_cast<std::size_t>(finding.loss))}, finding.since, finding.code, label,
          observed};
}

bool is_shown(const PortFinding& finding, const std::string& label, const Marks& ruled) {
  return !finding.comes_and_goes() && std::ranges::any_of(ruled, [&](const Mark& mark) {
    const bool is_as_grave =
        mark.kind != marks::probation && (mark.kind != marks::degraded || finding.loss != Loss::node);
    return is_as_grave && symptom_of(mark.code) == symptom_of(finding.code) && names_port(mark, label);
  });
}

// Ports with the same finding share one mark.
void add_mark(Marks& all, const Mark& mark) {
  const auto like = std::ranges::find_if(all, [&](const Mark& other) {
    return !other.port.empty() && std::tie(other.kind, other.time, other.code, other.subject) ==
                                      std::tie(mark.kind, mark.time, mark.code, mark.subject);
  });
  if (like == all.end() || mark.port.empty()) return all.push_back(mark);
  like->port += "," + mark.port;
}

}  // namespace

Marks finding_marks(const History& history, const Marks& ruled) {
  Marks all;
  for (const PortRecord& port : history.ports) {
    for (const PortFinding& finding : port.findings) {
      if (finding.stands() && !is_shown(finding, port.label, ruled)) add_mark(all, mark_of(finding, port.label));
    }
  }
  std::ranges::stable_sort(all, std::greater{}, loss_shown_by);
  all.resize(std::min(all.size(), most_finding_marks));
  return all;
}

Marks place_marks(const History& history, const Marks& marks) {
  Marks places;
  std::vector<std::string> rails;
  bool names_any = false;
  for (const PortRecord& port : history.ports) {
    if (port.rail && *port.rail >= 0 && std::cmp_less(*port.rail, max_ports)) {
      rails.resize(std::max<std::size_t>(rails.size(), *port.rail + 1), std::string{no_rail});
      rails[*port.rail] = port.label;
    }
    if (port.label.empty() || std::ranges::none_of(marks, [&](const Mark& one) { return names_port(one, port.label); }))
      continue;
    names_any = true;
    const std::string far_end = printable(port.far_end.value_or(Neighbour{}).switch_port(), max_switch_port_bytes);
    if (!far_end.empty()) places.push_back({.kind = std::string{marks::cable}, .port = port.label, .subject = far_end});
  }
  if (names_any && !rails.empty()) places.push_back({.kind = std::string{marks::rails}, .port = join(rails, ",")});
  return places;
}

History with_marked_finding(History history, const Mark& mark) {
  const Check* check = find_check(mark.code);
  const bool is_seen_alone = check == nullptr || check->on_host != nullptr || check->on_counters != nullptr ||
                             check->on_gpus != nullptr || check == &checks::check_incomplete;
  Depth depth = is_seen_alone ? Depth::alone : Depth::with_peers;
  if (check != nullptr && check->needs_load()) depth = Depth::measured;
  const bool flaps = mark.subject == coming_and_going;
  for (const std::string& label : ports_in(mark.port)) {
    PortRecord& record = record_named(history, label, mark.code == checks::card_missing.code);
    // Do not restore a finding that comes and goes if the node can see it alone. The node's next checks will find it
    // again.
    if (finding_like(record, mark.code) != nullptr || (flaps && shows_alone(mark.code))) continue;
    record.findings.push_back({mark.code, loss_shown_by(mark), mark.subject, depth, mark.time, mark.time});
  }
  return history;
}

Loss loss_shown_by(const Mark& finding) {
  if (finding.kind == marks::warning) return Loss::quality;
  return finding.kind == marks::lost || finding.kind == marks::degraded ? Loss::rail : Loss::node;
}

std::vector<std::string> rails_in(const Marks& marks) {
  const auto listed = std::ranges::find(marks, marks::rails, &Mark::kind);
  if (listed == marks.end()) return {};
  std::vector<std::string> labels;
  for (const std::string_view label : split(listed->port, ',')) labels.emplace_back(label == no_rail ? "" : label);
  return labels;
}

bool is_relinked(const Marks& marks, const std::string& port) {
  return contains(marks, Mark{.kind = std::string{marks::relinked}, .port = port});
}

std::string switch_port_in(const Marks& marks, std::string_view port) {
  const auto cable =
      std::ranges::find_if(marks, [&](const Mark& mark) { return mark.kind == marks::cable && mark.port == port; });
  return cable == marks.end() ? "" : cable->subject;
}

}  // namespace fabric_check
