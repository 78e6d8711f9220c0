#include "spank/plugin/missing_prolog.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/system/files.hpp"
#include "core/model/config.hpp"
#include "spank/pending_check.hpp"
#include "spank/plugin/helper.hpp"

namespace fabric_check {
namespace {

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

bool has_stored_result(std::uint32_t job) { return file_exists(applied_result_path(job)); }

bool has_lost_result(std::uint32_t job) { return std::ranges::any_of(lost_result_paths(job), file_exists); }

bool has_nothing_to_apply(const StepRequest& request) {
  return !request.items && !has_stored_result(request.job) && !has_lost_result(request.job);
}

bool has_lost_refusal(std::uint32_t job) {
  return std::ranges::any_of(lost_result_paths(job), [](const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && status.st_size > 0;
  });
}

bool stand_in_for_prolog(spank_t spank, const StepRequest& request, const TaskUser& user) {
  const std::uint32_t job = request.job;
  // A check that ends removes its note last, so the note is looked at first.
  if (has_pending_check(job) || has_stored_result(job) || !file_exists(prolog_note) || is_outside_any_job(job) ||
      job_variable(spank, "SLURM_JOB_NUM_NODES") == "1" || file_exists(unapplied_path(job)) || has_lost_result(job))
    return false;
  // The helper asks the controller for the rest. Of the job's own variables it gets only its option.
  std::vector<std::string> environment = helper_environment();
  environment.insert(environment.end(),
                     {"SLURM_JOB_ID=" + std::to_string(job), "SLURM_JOB_UID=" + std::to_string(user.uid),
                      "SLURM_JOB_GID=" + std::to_string(user.gid),
                      std::string{job_option_in_prolog} + "=" + job_variable(spank, job_option_in_job).value_or("")});
  return start_pending_check(job, {helper_path(), "internal-prolog", request.config, "skipped"}, environment)
      .has_value();
}

void wait_for_prolog(const StepRequest& request, char** job_environment, const TaskUser& user, bool rouses_others) {
  const auto rouse = [&] {
    if (become(user) && write_environment(request, job_environment))
      execute(helper_arguments("internal-rouse", request), helper_environment());
    return std::string{};
  };
  Result<Child> rouser = rouses_others ? Child::fork(rouse) : tl::unexpected(std::string{});
  wait_for_pending_check(request.job, Clock::now() + max_timeout);
  if (rouser) rouser->wait(Clock::now() + min_timeout);
}

}  // namespace fabric_check
