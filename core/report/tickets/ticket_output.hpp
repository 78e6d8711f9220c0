// Tickets as text to paste, and as JSON.
#pragma once

#include "core/base/system/files.hpp"
#include "core/policy/pool_node.hpp"
#include "core/report/text.hpp"
#include "core/report/tickets/ticket.hpp"

namespace fabric_check {

struct NodeTicket {
  std::string name;
  std::optional<PoolNode> in_slurm;  // Absent: the controller could not be asked.
  Result<Ticket> ticket;             // The error says why the node was not reached.
};

Lines ticket_lines(const std::vector<NodeTicket>& nodes, std::int64_t now);
std::string tickets_json(const std::vector<NodeTicket>& nodes, std::int64_t now);

}  // namespace fabric_check
