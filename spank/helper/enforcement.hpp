// Carries out a verdict at the controller. Nothing here is reached on a healthy path.
#pragma once

#include "spank/helper/hook.hpp"

namespace fabric_check {

// Logs the verdict. If it is `failed`, drains the nodes at fault and, unless the verdict is waived, takes `job` off
// them. In mode "observe" it only logs what it would do. What was done goes into the verdict.
void enforce(const Hook& hook, const Hosts& hosts, std::optional<std::uint32_t> job, Verdict& verdict);

}  // namespace fabric_check
