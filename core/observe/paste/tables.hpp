// The tools that print a line for each port or GID: ibdev2netdev, show_gids and fabric-check itself.
#pragma once

#include "core/observe/paste/fields.hpp"

namespace fabric_check {

// What stands for the state where a tool shows none.
inline constexpr std::string_view state_not_shown = "ACTIVE, as far as is shown";

// IPoIB is down wherever it is not used, so that tells nothing of its port.
inline constexpr std::string_view ipoib_down = "not shown, and IPoIB is down";

// As ibstatus would have given them.
std::vector<PasteField> find_table_rows(std::string_view text);

}  // namespace fabric_check
