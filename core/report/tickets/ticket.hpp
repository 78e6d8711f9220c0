// What a technician needs to know of one node, as the node itself can tell it.
#pragma once

#include "core/model/history.hpp"
#include "core/model/verdict.hpp"
#include "core/observe/sysfs/card_identity.hpp"

namespace fabric_check {

struct PresentPort {
  Port port;
  CardIdentity card;
  std::optional<Neighbour> neighbour;  // As it answers now.
};

struct TicketFacts {
  Verdict verdict;  // Of its own check, now.
  std::vector<PresentPort> ports;
  CounterSample counters;
  History history;  // With a record for each of those ports.
};

// A text is empty if it is not known.
struct TicketPort {
  std::string label;
  std::optional<int> rail;
  std::vector<std::string> faults;
  std::string link;
  std::string other_end;  // In words, or why it is not known.
  std::optional<Neighbour> far_end;
  std::string model;
  std::string part_number;
  std::string serial;
  std::string firmware;
  std::string pci_address;
  std::string guid;
  std::string renamed;
  std::string replaces;
  std::string interface;
  std::map<std::string, std::uint64_t> counters;
  FABRIC_CHECK_FIELDS(TicketPort, label, rail, faults, link, other_end, far_end, model, part_number, serial, firmware,
                      pci_address, guid, renamed, replaces, interface, counters);
};

struct TicketEvent {
  std::int64_t time = 0;
  std::string text;
  FABRIC_CHECK_FIELDS(TicketEvent, time, text);
};

struct Ticket {
  static constexpr int version = 1;
  std::vector<std::string> faults;  // Those that name no port.
  std::vector<TicketPort> ports;    // Those at fault come first.
  std::uint64_t drains = 0;
  std::vector<TicketEvent> history;
  FABRIC_CHECK_FIELDS(Ticket, faults, ports, drains, history);
};

Ticket make_ticket(const TicketFacts& facts);

// Slurm knows better than the node whether it is drained. `ports` are as the reason names them.
Ticket with_drain_for(const std::string& ports, Ticket ticket);

}  // namespace fabric_check
