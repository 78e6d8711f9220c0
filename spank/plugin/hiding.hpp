// Takes the devices that the prolog found dead out of a task's sight, in a mount namespace of the task's own.
#pragma once

#include "core/base/system/files.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

bool has_devices_to_hide(const StepRequest& request);

// In the task's process, while that is still root.
Result<> hide_devices(std::uint32_t job);

// As the user. A job hears it once from each node.
void tell_of_failed_hiding(const StepRequest& request, const std::string& node, const std::string& cause);

}  // namespace fabric_check
