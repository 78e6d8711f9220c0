// What slurm.conf must say for the prolog, the epilog and the health check to do their work.
#pragma once

#include "core/model/config.hpp"
#include "core/site/remarks.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {

// `release` is Slurm's, such as "22.05". Gives whether Slurm runs the health script.
bool review_slurm_conf(const SlurmConf& conf, const Config& config, const std::string& release, Remarks& remarks);

}  // namespace fabric_check
