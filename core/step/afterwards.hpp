// Whether a job has moved its data over TCP, though its fabric works.
#pragma once

#include "core/base/environment.hpp"
#include "core/model/finding.hpp"
#include "core/model/job/baseline.hpp"

namespace fabric_check {

struct StepEnd {
  std::uint64_t file_bytes = 0;  // All that the step's processes read and wrote.
  Environment environment;
};

std::optional<Finding> judge_traffic(const Baseline& start, const Baseline& now, const StepEnd& end);

// "UCX_TLS=tcp", or empty.
std::string likely_tcp_setting(const Environment& job);

}  // namespace fabric_check
