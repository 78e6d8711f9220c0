// The site's own word on which ports are the job's: `rails` in [[nodes]].
#pragma once

#include <string>
#include <vector>

#include "core/model/profile.hpp"

namespace fabric_check {

// Whether the list has that port, or its device.
bool is_listed(const std::vector<std::string>& names, const std::string& label);

// The named ports become one network, which the site expects, and no other port of their fabric is of it. Where no name
// matches, the node is judged as without the setting.
Profile with_site_rails(Profile profile, const std::vector<std::string>& rails);

}  // namespace fabric_check
