// A test of the nodes of a running job.
#pragma once

#include "spank/admin/members.hpp"
#include "spank/admin/session.hpp"

namespace fabric_check {

struct FinishedTest {
  TestResults results;
  SrunLine srun;   // It reaches the same nodes again.
  Hosts drained;   // The nodes that passed, and that fabric-check has drained.
  Hosts held_out;  // The nodes that passed, and that are out of service for another reason.
};

// Of the job that --job names, or else of the one that this process is in.
FinishedTest test_in_job(const Arguments& arguments);

}  // namespace fabric_check
