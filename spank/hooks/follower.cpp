// The process that a prolog leaves behind for a job that it has requeued. Its rules are in
// core/policy/jobs/following.hpp.
#include "core/base/codec.hpp"
#include "core/policy/jobs/following.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/hooks/slurm_controller.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

Exit run_follower(const std::vector<std::string>& arguments) {
  const auto work = or_throw(decode_versioned<FollowUp>(arguments.at(0), 1));
  or_throw(open_slurm());
  ActionLog actions{
      [&](const std::string& action) { log_decision("job " + std::to_string(work.job) + ": " + action); }};
  follow_up(work, *slurm_controller({}), actions);
  return Exit::usable;
}

}  // namespace fabric_check
