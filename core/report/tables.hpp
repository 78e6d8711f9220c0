// A verdict's ports and measurements as aligned tables.
#pragma once

#include "core/report/text.hpp"

namespace fabric_check {

using Row = std::vector<std::string>;
Lines aligned(std::vector<Row> rows);

// Identical nodes share their rows. Ports with one RAIL number reach each other.
Lines port_table(const Grouped<Settlement>& nodes, const Hosts& hosts);

// One matrix per rail. Up to 12 nodes it has figures, and above that one character per pair.
Lines pair_matrices(const Verdict& verdict, const Hosts& hosts);

// Each port's best figures, and what identifies it.
Lines measured_table(const std::vector<MeasuredPort>& ports, const Hosts& hosts);

}  // namespace fabric_check
