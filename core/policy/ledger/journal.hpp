// What a node notes of each check, for `status --since`. An entry has the fields of a mark.
#pragma once

#include "core/model/config.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check {

namespace journal {
// The subject of these four kinds is the job. If the job's findings name this node, the entry also has the code and
// port of the first such finding.
inline constexpr std::string_view refused = "refused";
inline constexpr std::string_view corrected = "corrected";
inline constexpr std::string_view would_refuse = "would-refuse";
inline constexpr std::string_view would_correct = "would-correct";

inline constexpr std::string_view drained = "drained";
inline constexpr std::string_view would_drain = "would-drain";
// A finding has appeared, or come back. The subject is the switch port.
inline constexpr std::string_view found = "found";
}  // namespace journal

// Only the deciding node and the nodes that the findings name get an entry. A job that runs unchanged gets no entry.
Marks job_entries(const NodeCheck& check, std::uint32_t job, Mode mode, std::int64_t now);

// The entries for what changed on the node between two states of its history.
Marks node_entries(const History& before, const History& after, std::int64_t now);

}  // namespace fabric_check
