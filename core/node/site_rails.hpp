// Applies the site's list of the ports that jobs use: `rails` in [[nodes]].
#pragma once

#include <string>
#include <vector>

#include "core/model/profile.hpp"

namespace fabric_check {

// Whether the list has that port, or its device.
bool is_listed(const std::vector<std::string>& names, const std::string& label);

// The named ports become one network, which the site expects. Other ports of the same fabric are not part of that
// network. If no name matches, the node is judged as without the setting.
Profile with_site_rails(Profile profile, const std::vector<std::string>& rails);

}  // namespace fabric_check
