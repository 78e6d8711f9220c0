// What `status --since` reckons with: the journals of the nodes that may be reached, and the jobs of accounting.
#pragma once

#include "core/model/config.hpp"
#include "core/policy/jobs/job_record.hpp"
#include "core/report/status/period.hpp"

namespace fabric_check {

PeriodSources gather_period(const std::vector<PoolNode>& pool, const std::vector<JobRecord>& jobs, const Config& config,
                            std::int64_t since);

}  // namespace fabric_check
