// Which scripts Slurm runs for the site, by what slurm.conf says.
#pragma once

#include "spank/slurm/site_files.hpp"

namespace fabric_check {

// Directly, through a pattern, or from a script of the site's.
bool leads_to_hook(const std::string& setting, const std::string& hook);
// The same for any line of slurm.conf with that key, which is in lower case.
bool runs_hook(const SlurmConf& conf, const std::string& key, const std::string& hook);

bool site_runs_our_prolog();
bool site_runs_our_epilog();
// Whether slurm.conf names a prolog other than ours, or cannot be read.
bool site_has_own_prolog();

// A script of the site's that Slurm runs before our prolog, or that runs a command before it calls ours.
std::optional<std::string> script_before_our_prolog(const SlurmConf& conf);

}  // namespace fabric_check
