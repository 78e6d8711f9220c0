#include "core/report/ticket.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/policy/ledger/records.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_listed_rises = 10;

void add_field(Lines& lines, const char* name, const std::string& value) {
  if (!value.empty()) lines.push_back(fmt::format("  {:<12} {}", name, printable(value)));
}

std::string link_text(const Port& port) {
  const std::string state = port.physical_state.empty()
                                ? std::string{name_of(port.state)}
                                : fmt::format("{} ({})", name_of(port.state), port.physical_state);
  if (!port.has_link() || port.rate_gbps <= 0) return fmt::format("{}, {}", name_of(port.fabric), state);
  return fmt::format("{}, {}, {:g} Gb/s on {} lanes", name_of(port.fabric), state, port.rate_gbps, port.width);
}

std::string far_end_text(const TicketPort& one, const PortRecord* record) {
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

// What speaks against that port.
Lines port_faults(const Ticket& ticket, const std::string& label) {
  Lines faults;
  if (contains(split(ticket.faulty_ports, ','), label)) faults.emplace_back("the node was drained for this port");
  for (const auto& [finding, ranks] : ticket.verdict.findings) {
    if (finding.severity != Severity::note && contains(split(finding.port, ','), label))
      faults.push_back(fmt::format("{} [{}]", finding.message, finding.code));
  }
  return faults;
}

void add_predecessor(Lines& lines, const Predecessor& old, const std::string& guid) {
  const std::string when = time_text(old.until);
  if (!guid.empty() && old.guid == guid)
    return add_field(lines, "Renamed", fmt::format("from {}, at {}", old.label, when));
  add_field(lines, "Replaces",
            fmt::format("{}{}, since {}", old.label, old.guid.empty() ? "" : " with GUID " + old.guid, when));
}

Lines port_lines(const Ticket& ticket, const TicketPort& one) {
  const Port& port = one.port;
  const PortRecord* record = record_of(ticket.history, port);
  Lines lines{"", "Port " + printable(port.label())};
  for (const std::string& fault : port_faults(ticket, port.label())) add_field(lines, "Fault", fault);
  add_field(lines, "Link", link_text(port));
  add_field(lines, "Other end", far_end_text(one, record));
  add_field(lines, "Model",
            one.card.product.empty() ? port.model : fmt::format("{} ({})", one.card.product, port.model));
  add_field(lines, "Part number", one.card.part_number);
  add_field(lines, "Serial", one.card.serial);
  add_field(lines, "Firmware", port.firmware);
  add_field(lines, "PCI address", port.pci_address);
  add_field(lines, "GUID", one.card.guid);
  if (record != nullptr && record->predecessor) add_predecessor(lines, *record->predecessor, record->guid);
  add_field(lines, "Interface", port.netdev);
  if (const auto own = ticket.counters.ports.find(port.label()); own != ticket.counters.ports.end()) {
    std::vector<std::string> counters;
    for (const auto& [name, value] : own->second) counters.push_back(fmt::format("{}={}", name, value));
    add_field(lines, "Counters", join(counters, " "));
  }
  return lines;
}

// Cards that have passed, and that sysfs no longer has.
Lines missing_port_lines(const Ticket& ticket) {
  Lines lines;
  for (const PortRecord& past : ticket.history.ports) {
    if (!past.gone || !past.has_passed()) continue;
    append(lines, {"", "Port " + printable(past.label)});
    add_field(lines, "Fault", "its device is gone; it last passed at " + time_text(past.passed));
    add_field(lines, "Other end", far_end_text({{.fabric = past.fabric}}, &past));
    add_field(lines, "Model", past.model);
    add_field(lines, "PCI address", past.pci_address);
    add_field(lines, "GUID", past.guid);
  }
  return lines;
}

Lines history_lines(const History& history) {
  std::multimap<std::int64_t, std::string> entries;
  for (const Mark& mark : marks_of_kind(history.past, marks::fault))
    entries.emplace(mark.time, fmt::format("fault: {} {}", mark.code, mark.port));
  const std::vector<CounterEvent> rises = rises_in(history);
  for (std::size_t i = rises.size() - std::min(rises.size(), most_listed_rises); i < rises.size(); ++i) {
    entries.emplace(rises[i].time,
                    fmt::format("{} of {} rose by {}", rises[i].counter, rises[i].port, rises[i].increase));
  }
  Lines lines{"", fmt::format("History (drained {} time{} in all)", history.drains, history.drains == 1 ? "" : "s")};
  for (const auto& [time, text] : entries) lines.push_back(fmt::format("  {}  {}", time_text(time), printable(text)));
  return lines;
}

}  // namespace

Lines ticket_heading(const std::string& name, const PoolNode* node, std::int64_t now) {
  Lines lines{fmt::format("Node {}, at {}", printable(name), time_text(now))};
  if (node == nullptr) return lines;
  add_field(lines, "In Slurm",
            node->in_service()
                ? "in service"
                : fmt::format("{} since {}", node->down ? "down" : "drained", time_text(node->reason_time)));
  add_field(lines, "Reason", node->reason);
  for (const Mark& mark : marks_of_kind(node->marks(), marks::degraded)) {
    add_field(lines, "Degraded", fmt::format("{} since {} [{}]", mark.port, time_text(mark.time), mark.code));
  }
  return lines;
}

Lines ticket_lines(const Ticket& ticket) {
  Lines lines;
  for (const auto& [finding, ranks] : ticket.verdict.findings) {
    if (finding.severity != Severity::note && finding.port.empty())
      add_field(lines, "Fault", fmt::format("{} [{}]", finding.message, finding.code));
  }
  append(lines, missing_port_lines(ticket));
  std::vector<TicketPort> ports = ticket.ports;
  std::stable_partition(ports.begin(), ports.end(),
                        [&](const TicketPort& one) { return !port_faults(ticket, one.port.label()).empty(); });
  for (const TicketPort& one : ports) append(lines, port_lines(ticket, one));
  if (ports.empty()) append(lines, {"", "It has no RDMA port."});
  append(lines, history_lines(ticket.history));
  return lines;
}

}  // namespace fabric_check
