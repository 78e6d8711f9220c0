// A job's Baseline on one node.
#pragma once

#include "core/base/system/files.hpp"
#include "core/model/job/baseline.hpp"

namespace fabric_check {

inline constexpr int baseline_version = 1;

Result<Baseline> read_baseline_file(const std::string& path);
Result<> write_baseline_file(const std::string& path, const Baseline& baseline);

}  // namespace fabric_check
