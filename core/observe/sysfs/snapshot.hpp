// Captures a machine, so that it can be examined elsewhere.
#pragma once

#include <string>
#include <vector>

#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {

// All that read_inventory, read_counters and read_gpu_layout find below `root` ("" is the live machine). Written out,
// the recording is a root from which those functions read the same. `files` are as for read_inventory.
Result<Recording> record_snapshot(const std::string& root, const std::vector<std::string>& files);

// As a .tar.gz. On failure `file` is left as it was. The recording may be a peer's: it cannot write outside its tree.
Result<> write_archive(const Recording& recording, const std::string& file);

// Both of those.
Result<> write_snapshot(const std::string& root, const std::string& file, const std::vector<std::string>& files = {});

}  // namespace fabric_check
