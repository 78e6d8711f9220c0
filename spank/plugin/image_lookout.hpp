// Where a later plugin moves the task into its container, the image is there only once our hook is over.
#pragma once

#include "core/step/step_protocol.hpp"

namespace fabric_check {

// Leaves a process behind that waits until the task starts its program. If that has another root, the helper looks
// into it, and warns on the task's standard error. The task does not wait for that.
void post_image_lookout(StepRequest request);

}  // namespace fabric_check
