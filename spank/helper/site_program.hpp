// Programs that the site names in its settings, and that root runs.
#pragma once

#include "core/base/environment.hpp"
#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// Why it would not be run.
Result<> check_site_program(const std::string& path);

// What such a program gets: PATH, and SLURM_CONF if that is set here.
Environment site_program_environment();

// `input` is its standard input. It is killed at the deadline, and its output is dropped.
Result<> run_site_program(const std::string& path, const std::string& input, const Environment& environment,
                          Time deadline);

}  // namespace fabric_check
