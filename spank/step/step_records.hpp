// What a step's check leaves for the step's own programs, and for its end.
#pragma once

#include "core/model/inventory.hpp"
#include "core/step/earlier_result.hpp"
#include "core/step/step_orders.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

// The result. Where no prolog has left them, also the job's baseline and its watcher. `inventory` may be null.
void leave_step_records(const StepFacts& step, const PlacedResult& placed, const Inventory* inventory);

// The verified result that holds for a process with this environment: its step's, its script's or the prolog's.
std::optional<PlacedResult> result_of_own_job(const Environment& job, const std::string& node);

}  // namespace fabric_check
