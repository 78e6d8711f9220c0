// slurmctld, as the prolog and the health check of one node reach it.
#pragma once

#include <memory>

#include "core/policy/controller.hpp"
#include "spank/hooks/hook.hpp"

namespace fabric_check {

// Outside run_until(), libslurm must be open.
std::shared_ptr<Controller> slurm_controller(const Hook& hook);

}  // namespace fabric_check
