#include "core/report/tickets/ticket_output.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/report/json_text.hpp"

namespace fabric_check {
namespace {

void add_field(Lines& lines, const char* name, const std::string& value) {
  if (!value.empty()) lines.push_back(fmt::format("  {:<12} {}", name, printable(value)));
}

const char* state_in_slurm(const PoolNode& node) {
  if (node.in_service()) return "in service";
  return node.down ? "down" : "drained";
}

void add_state_in_slurm(Lines& lines, const PoolNode& node) {
  add_field(lines, "In Slurm",
            state_in_slurm(node) + (node.in_service() ? "" : " since " + time_text(node.reason_time)));
  add_field(lines, "Reason", node.reason);
  for (const Mark& mark : marks_of_kind(node.marks(), marks::degraded))
    add_field(lines, "Degraded", fmt::format("{} since {} [{}]", mark.port, time_text(mark.time), mark.code));
}

void add_port(Lines& lines, const TicketPort& port) {
  append(lines, {"", "Port " + printable(port.label)});
  for (const std::string& fault : port.faults) add_field(lines, "Fault", fault);
  add_field(lines, "Rail", port.rail ? std::to_string(*port.rail) : "");
  add_field(lines, "Link", port.link);
  add_field(lines, "Other end", port.other_end);
  add_field(lines, "Model", port.model);
  add_field(lines, "Part number", port.part_number);
  add_field(lines, "Serial", port.serial);
  add_field(lines, "Firmware", port.firmware);
  add_field(lines, "PCI address", port.pci_address);
  add_field(lines, "GUID", port.guid);
  add_field(lines, "Renamed", port.renamed);
  add_field(lines, "Replaces", port.replaces);
  add_field(lines, "Interface", port.interface);
  std::vector<std::string> counters;
  for (const auto& [name, value] : port.counters) counters.push_back(fmt::format("{}={}", name, value));
  add_field(lines, "Counters", join(counters, " "));
}

void add_ticket(Lines& lines, const Ticket& ticket) {
  for (const std::string& fault : ticket.faults) add_field(lines, "Fault", fault);
  for (const TicketPort& port : ticket.ports) add_port(lines, port);
  if (ticket.ports.empty()) append(lines, {"", "It has no RDMA port."});
  if (ticket.drains == 0 && ticket.history.empty()) return;
  append(lines, {"", fmt::format("History (drained {} time{} in all)", ticket.drains, ticket.drains == 1 ? "" : "s")});
  for (const auto& [time, text] : ticket.history)
    lines.push_back(fmt::format("  {}  {}", time_text(time), printable(text)));
}

Document ticket_port_document(const TicketPort& port) {
  Document far_end;
  if (const auto& far = port.far_end)
    far_end = {{"switch", far->name}, {"port", far->port}, {"guid", far->guid}, {"time", far->time}};
  return {{"port", port.label},
          {"rail", port.rail ? Document(*port.rail) : Document{}},
          {"faults", port.faults},
          {"link", port.link},
          {"other_end", far_end},
          {"model", port.model},
          {"part_number", port.part_number},
          {"serial", port.serial},
          {"firmware", port.firmware},
          {"pci_address", port.pci_address},
          {"guid", port.guid},
          {"renamed", port.renamed},
          {"replaces", port.replaces},
          {"interface", port.interface},
          {"counters", port.counters}};
}

Document ticket_document(const NodeTicket& node) {
  const Ticket ticket = node.ticket.value_or(Ticket{});
  Document document{{"name", node.name},
                    {"state", node.in_slurm ? Document(state_in_slurm(*node.in_slurm)) : Document{}},
                    {"reason", node.in_slurm.value_or(PoolNode{}).reason},
                    {"unreached", node.ticket ? Document{} : Document(node.ticket.error())},
                    {"faults", ticket.faults},
                    {"ports", Document::array()},
                    {"drains", node.ticket ? Document(ticket.drains) : Document{}},
                    {"history", Document::array()}};
  for (const TicketPort& port : ticket.ports) document["ports"].push_back(ticket_port_document(port));
  for (const auto& [time, text] : ticket.history) document["history"].push_back({{"time", time}, {"event", text}});
  return document;
}

}  // namespace

Lines ticket_lines(const std::vector<NodeTicket>& nodes, std::int64_t now) {
  Lines lines;
  for (const NodeTicket& node : nodes) {
    if (!lines.empty()) append(lines, {"", ""});
    lines.push_back(fmt::format("Node {}, at {}", printable(node.name), time_text(now)));
    if (node.in_slurm) add_state_in_slurm(lines, *node.in_slurm);
    if (node.ticket) add_ticket(lines, *node.ticket);
  }
  return lines;
}

std::string tickets_json(const std::vector<NodeTicket>& nodes, std::int64_t now) {
  Document document{{"schema", 1}, {"time", now}, {"nodes", Document::array()}};
  for (const NodeTicket& node : nodes) document["nodes"].push_back(ticket_document(node));
  return document_text(document);
}

}  // namespace fabric_check
