#include "spank/slurm/slurmd_cgroups.hpp"

#include "core/base/system/cgroups.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {

void join_slurmd_cgroups() {
  if (const auto slurmd = slurmd_process(read_slurm_conf().value_or(SlurmConf{})))
    join_cgroups_of(*slurmd, Controllers::all);
}

bool may_hold_up_own_task() { return built_for_release() >= "25.05" && is_alone_in_cgroup(); }

}  // namespace fabric_check
