// Whether a job has its node to itself.
#pragma once

#include "core/step/step_protocol.hpp"

namespace fabric_check {

// The node's counters say nothing of one job while another is there. Each step that ends tells the other jobs so.
void mark_others_as_shared(std::uint32_t job);
bool runs_step_of_another_job(std::uint32_t job);
// Whether a step of another job has ended since this job, or without a prolog this step, began; or runs now.
bool shares_node(const StepRequest& step);

}  // namespace fabric_check
