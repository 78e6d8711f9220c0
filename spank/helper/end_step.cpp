#include <thread>

#include "spank/helper/commands.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

// A node that missed a refusal would hang in MPI's start-up.
Exit run_end_step(const StepRequest& request) {
  // The cause must reach the user first.
  std::this_thread::sleep_for(std::chrono::seconds{1});
  return open_slurm().and_then([&] { return kill_step(request.job, request.step); }) ? Exit::usable : Exit::unknown;
}

}  // namespace fabric_check
