// Whether the helper can reach Slurm from this node.
#pragma once

#include "core/site/remarks.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {

// Sends a message to this node through its slurmd, as a check does. That takes a child, since libslurm may crash.
void try_message(const SlurmConf& conf, Remarks& remarks);

// Whether the health script, which is not told the path, will find the same slurm.conf.
void check_health_environment(const SlurmConf& conf, Remarks& remarks);

}  // namespace fabric_check
