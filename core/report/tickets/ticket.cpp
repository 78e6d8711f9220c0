#include "core/report/tickets/ticket.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/report/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_listed_rises = 10;

std::string link_text(const Port& port) {
  const std::string state = port.physical_state.empty()
                                ? std::string{name_of(port.state)}
                                : fmt::format("{} ({})", name_of(port.state), port.physical_state);
  if (!port.has_link() || port.rate_gbps <= 0) return fmt::format("{}, {}", name_of(port.fabric), state);
  return fmt::format("{}, {}, {:g} Gb/s on {} lanes", name_of(port.fabric), state, port.rate_gbps, port.width);
}

std::string far_end_text(const PresentPort& one, const PortRecord* record) {
  if (one.port.fabric != Fabric::ib)
    return "not known: only InfiniBand tells" + (one.port.netdev.empty() ? "" : "; try lldpctl " + one.port.netdev);
  const auto words = [](const Neighbour& far) {
    return fmt::format("\"{}\" port {}, GUID 0x{}", far.name, far.port, far.guid);
  };
  if (one.neighbour) return words(*one.neighbour);
  if (record == nullptr || !record->far_end || record->far_end->guid.empty())
    return "not known: it takes root, libibmad and a link to ask";
  return fmt::format("{} (last known, {})", words(*record->far_end), time_text(record->far_end->time));
}

// What the node's own check finds now, and what only earlier checks could see.
Lines faults_of(const TicketFacts& facts, const std::string& label, const PortRecord* record) {
  Lines faults;
  std::vector<std::string_view> symptoms;
  for (const auto& [finding, ranks] : facts.verdict.findings) {
    if (finding.severity == Severity::note || !contains(ports_in(finding.port), label)) continue;
    faults.push_back(fmt::format("{} [{}]", finding.message, finding.code));
    symptoms.push_back(symptom_of(finding.code));
  }
  for (const PortFinding& finding : record == nullptr ? std::vector<PortFinding>{} : record->findings) {
    const bool shows_now =
        finding.depth == Depth::alone || shows_alone(finding.code) || contains(symptoms, symptom_of(finding.code));
    if (finding.comes_and_goes() || (finding.stands() && !shows_now)) {
      faults.push_back(fmt::format("{}, since {} [{}]",
                                   finding.comes_and_goes() ? "it comes and goes" : finding.observed,
                                   time_text(finding.since), finding.code));
    }
  }
  return faults;
}

std::optional<Neighbour> known_far_end(const PortRecord* record) {
  return record != nullptr && record->far_end && !record->far_end->guid.empty() ? record->far_end : std::nullopt;
}

void add_predecessor(const Predecessor& old, const std::string& guid, TicketPort& port) {
  const std::string when = time_text(old.until);
  if (!guid.empty() && old.guid == guid) {
    port.renamed = fmt::format("from {}, at {}", old.label, when);
  } else {
    port.replaces = fmt::format("{}{}, since {}", old.label, old.guid.empty() ? "" : " with GUID " + old.guid, when);
  }
}

TicketPort present_port(const TicketFacts& facts, const PresentPort& one) {
  const Port& port = one.port;
  const PortRecord* record = record_of(facts.history, port);
  TicketPort described{
      .label = port.label(),
      .rail = record == nullptr ? std::nullopt : record->rail,
      .faults = faults_of(facts, port.label(), record),
      .link = link_text(port),
      .other_end = far_end_text(one, record),
      .far_end = one.neighbour ? one.neighbour : known_far_end(record),
      .model = one.card.product.empty() ? port.model : fmt::format("{} ({})", one.card.product, port.model),
      .part_number = one.card.part_number,
      .serial = one.card.serial,
      .firmware = port.firmware,
      .pci_address = port.pci_address,
      .guid = one.card.guid,
      .interface = port.netdev};
  if (record != nullptr && record->predecessor) add_predecessor(*record->predecessor, record->guid, described);
  if (const auto own = facts.counters.ports.find(port.label()); own != facts.counters.ports.end())
    described.counters = own->second;
  return described;
}

// It has passed, and sysfs no longer has it.
TicketPort missing_port(const PortRecord& past) {
  return {.label = past.label,
          .rail = past.rail,
          .faults = {"its device is gone; it last passed at " + time_text(past.passed)},
          .other_end = far_end_text({{.fabric = past.fabric}}, &past),
          .far_end = known_far_end(&past),
          .model = past.model,
          .pci_address = past.pci_address,
          .guid = past.guid};
}

std::vector<TicketEvent> events_in(const History& history) {
  std::vector<TicketEvent> events;
  for (const Mark& mark : marks_of_kind(history.past, marks::fault))
    events.push_back({mark.time, fmt::format("fault: {} {}", mark.code, mark.port)});
  const std::vector<CounterEvent> rises = rises_in(history);
  for (std::size_t i = rises.size() - std::min(rises.size(), most_listed_rises); i < rises.size(); ++i)
    events.push_back(
        {rises[i].time, fmt::format("{} of {} rose by {}", rises[i].counter, rises[i].port, rises[i].increase)});
  std::ranges::stable_sort(events, {}, &TicketEvent::time);
  return events;
}

}  // namespace

Ticket make_ticket(const TicketFacts& facts) {
  const std::vector<PortRecord>& records = facts.history.ports;
  const auto unnamed = std::ranges::find(records, "", &PortRecord::label);
  Ticket ticket{.faults = faults_of(facts, "", unnamed == records.end() ? nullptr : &*unnamed),
                .drains = facts.history.drains,
                .history = events_in(facts.history)};
  for (const PortRecord& past : records) {
    if (past.gone && past.has_passed()) ticket.ports.push_back(missing_port(past));
  }
  for (const PresentPort& one : facts.ports) ticket.ports.push_back(present_port(facts, one));
  return with_drain_for("", std::move(ticket));
}

Ticket with_drain_for(const std::string& ports, Ticket ticket) {
  for (TicketPort& port : ticket.ports) {
    if (contains(split(ports, ','), port.label))
      port.faults.insert(port.faults.begin(), "the node was drained for this port");
  }
  std::stable_partition(ticket.ports.begin(), ticket.ports.end(),
                        [](const TicketPort& port) { return !port.faults.empty(); });
  return ticket;
}

}  // namespace fabric_check
