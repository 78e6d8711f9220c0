// What a node notes of each check, for `status --since`. An entry has the fields of a mark.
#pragma once

#include "core/model/config.hpp"
#include "core/policy/ledger/ledger.hpp"

namespace fabric_check {

namespace journal {
// The subject of these four is the job. A node that the job's findings name adds the first code and port of its own.
inline constexpr std::string_view refused = "refused";
inline constexpr std::string_view corrected = "corrected";
inline constexpr std::string_view would_refuse = "would-refuse";
inline constexpr std::string_view would_correct = "would-correct";

inline constexpr std::string_view drained = "drained";
inline constexpr std::string_view would_drain = "would-drain";
inline constexpr std::string_view found = "found";  // A finding has come, or come back. The subject is the switch port.
}  // namespace journal

// Only the deciding node and those that are named have an entry, and none for a job that runs as it is.
Marks job_entries(const NodeCheck& check, std::uint32_t job, Mode mode, std::int64_t now);

// What has become of the node between two states of its history.
Marks node_entries(const History& before, const History& after, std::int64_t now);

}  // namespace fabric_check
