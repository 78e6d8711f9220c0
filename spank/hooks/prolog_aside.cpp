// The prolog's check in a process of its own: under PrologFlags=Serial, or where Slurm has skipped the prolog.
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/host_list.hpp"
#include "core/base/system/own_environment.hpp"
#include "core/base/system/process.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/hooks/prolog.hpp"
#include "spank/pending_check.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

// False if no prolog of ours was due.
bool describe_skipped_job(std::uint32_t id) {
  if (!site_runs_our_prolog()) {
    unlink(prolog_note);
    return false;
  }
  or_throw(open_slurm());
  const JobRecord job = or_throw(load_job(id));
  // A job that began before the site had our prolog is no job whose prolog was skipped.
  if (struct stat note{}; stat(prolog_note, &note) != 0 || job.started < note.st_mtime) return false;
  // A dynamic node is in no file, and has its host's name.
  if (const std::string listed = node_on_host(own_node_name()); !listed.empty())
    set_own_variable("SLURMD_NODENAME", listed);
  set_own_variable("SLURM_NODELIST", fold_hosts(job.allocated));
  set_own_variable("SLURM_JOB_PARTITION", job.partition);
  set_own_variable("SLURM_JOB_RESTART_COUNT", std::to_string(job.queued.restarts));
  log_decision("job " + std::to_string(id) + ": Slurm ran no prolog, so the plugin has it checked");
  return true;
}

}  // namespace

// CONFIG serial|skipped. As the prolog's script does, it waits for the check in a process that no driver can hold up.
Exit run_prolog_aside(const std::vector<std::string>& arguments) {
  const std::uint32_t id = number_from_slurmd("SLURM_JOB_ID");
  const std::string& config = arguments.at(0);
  const std::function<bool()> run_has_ended = watch_pending_check(id);
  const Time deadline = Clock::now() + site_timeout(config);
  Result<Child> check = Child::fork([&] {
    // A child has none of its parent's files.
    const std::function<bool()> has_ended = watch_pending_check(id);
    if (arguments.at(1) == "serial" || describe_skipped_job(id))
      run_hook({.config = config}, id, [&](Hook hook) {
        hook.run_has_ended = has_ended;
        return check_job(std::move(hook), Place::aside);
      });
    return std::string{};
  });
  const bool finished = check && check->finish(deadline);
  if (!run_has_ended()) {
    // Else each of the job's steps would start the check again.
    if (access(prolog_note, F_OK) == 0) std::ignore = replace_file(unapplied_path(id), "", 0644);
    end_pending_check(id);
  }
  return finished ? Exit::usable : Exit::unknown;
}

}  // namespace fabric_check
