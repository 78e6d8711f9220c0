// What `doctor` finds of the installation on this node.
#pragma once

#include "core/site/installations.hpp"

namespace fabric_check {

// `config_path` is empty for the default. The caller must have no other thread.
Installation examine_this_node(const std::string& config_path);

// Only the version and the settings, which a login node must share with the others.
Installation examine_login_node(const std::string& config_path);

}  // namespace fabric_check
