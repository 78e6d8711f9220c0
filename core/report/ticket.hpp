// What a technician needs to know of one node, as text to paste.
#pragma once

#include "core/model/history.hpp"
#include "core/observe/sysfs/card_identity.hpp"
#include "core/policy/pool_node.hpp"
#include "core/report/text.hpp"

namespace fabric_check {

struct TicketPort {
  Port port;
  CardIdentity card;
  std::optional<Neighbour> neighbour;  // As it answers now.
};

// What the node itself can tell.
struct Ticket {
  Verdict verdict;  // Of its own check, now.
  std::vector<TicketPort> ports;
  CounterSample counters;
  History history;           // With a record for each of those ports.
  std::string faulty_ports;  // As the reason for its drain names them.
};

// The state in which Slurm has it. Null: the controller could not be asked.
Lines ticket_heading(const std::string& name, const PoolNode* node, std::int64_t now);
// The ports at fault come first.
Lines ticket_lines(const Ticket& ticket);

}  // namespace fabric_check
