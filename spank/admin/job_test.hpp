// A test of the nodes of a running job.
#pragma once

#include "spank/admin/members.hpp"
#include "spank/admin/session.hpp"

namespace fabric_check {

struct FinishedTest {
  TestResults results;
  SrunLine srun;  // It reaches the same nodes again.
};

// Of the job that --job names, or else of the one that this process is in.
FinishedTest test_in_job(const Arguments& arguments);

}  // namespace fabric_check
