// `test --share`: asks the nodes for their snapshots, and writes the archive.
#pragma once

#include "spank/admin/job_test.hpp"

namespace fabric_check {

void share_test(const FinishedTest& test, const std::string& file);

}  // namespace fabric_check
