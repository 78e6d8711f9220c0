// Reads what a machine has, from the machine itself or from a captured tree.
#pragma once

#include <string>

#include "core/base/system/files.hpp"
#include "core/model/inventory.hpp"
#include "core/observe/sysfs/directory.hpp"
#include "core/observe/sysfs/ports.hpp"

namespace fabric_check {

// "" is the live machine. Any other root is read as if it were "/", and nothing outside it is looked at.
// A stuck driver can block a read of the live machine, so a caller with a deadline runs this in a Child.
// `files` are paths below the root, for Inventory::files. A recording, if given, gets all that was found.
Result<Inventory> read_inventory(const std::string& root, const std::vector<std::string>& files = {},
                                 Recording* recording = nullptr, Partitions partitions = Partitions::all);

}  // namespace fabric_check
