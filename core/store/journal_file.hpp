// A node's journal: one entry a line, added to the end. No check reads it.
#pragma once

#include "core/base/system/files.hpp"
#include "core/model/mark.hpp"

namespace fabric_check {

inline constexpr int journal_version = 1;
// A file of this size takes the place of the one before it.
inline constexpr std::size_t full_journal_bytes = 1 << 20;

Result<> add_to_journal(const std::string& path, const Marks& entries);

// The oldest first. A line that a crash has cut, or of a later version, is passed over.
Marks read_journal(const std::string& path, std::int64_t since);

}  // namespace fabric_check
