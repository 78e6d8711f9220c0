// What `doctor` prints.
#pragma once

#include "core/report/text.hpp"
#include "core/site/installations.hpp"

namespace fabric_check {

// One row for the nodes that have the same installation. Nodes that have not checked for an hour are kept apart.
Lines installation_table(const Examination& examination, std::int64_t now);

// Each remark with its fix, and then a count. Where there are several nodes, a remark begins with its own.
Lines remark_lines(const Examination& examination, const Style& style);

std::string examination_json(const Examination& examination, std::int64_t now);

}  // namespace fabric_check
