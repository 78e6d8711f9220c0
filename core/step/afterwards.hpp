// What a job's owner is told when a step has ended on a node.
#pragma once

#include "core/base/environment.hpp"
#include "core/model/finding.hpp"
#include "core/model/job/watch.hpp"

namespace fabric_check {

struct StepEnd {
  bool failed = false;
  bool speaks_of_tcp = false;    // One node does so for all, and none that another job has shared.
  std::uint64_t file_bytes = 0;  // All that the step's processes read and wrote.
  Environment environment;
};

// Nothing that `told` has already, which it adds to.
std::vector<Finding> judge_run(const Watch& start, const Watch& now, const StepEnd& end, Told& told);

// "UCX_TLS=tcp", or empty.
std::string likely_tcp_setting(const Environment& job);

}  // namespace fabric_check
