// How the plugin starts the helper. It gets slurmd's configuration, and nothing of the job's that could change how it
// runs.
#pragma once

#include "core/base/system/process.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

// The program, the command, the request, and then `more`.
std::vector<std::string> helper_arguments(const char* command, const StepRequest& request,
                                          const std::vector<std::string>& more = {});
std::vector<std::string> helper_environment();
std::string helper_path();

// Where the helper looks for it.
Result<> write_environment(const StepRequest& request, char** job_environment);

Result<Child> start_helper(const char* command, const StepRequest& request, const std::vector<std::string>& more = {});

}  // namespace fabric_check
