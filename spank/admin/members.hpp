// The helper as one task on each of some nodes, which talk over srun's own streams. That needs no plugin and no
// libslurm.
#pragma once

#include "core/base/environment.hpp"
#include "core/exchange/streams/hub.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/prolog_failures.hpp"

namespace fabric_check {

// How to reach the nodes: a command that ends in srun and some of its options.
struct SrunLine {
  std::vector<std::string> command;
  Environment environment;
};

// A step of a job of this user's, beside whatever runs in it.
SrunLine step_of_job(const std::string& job);
// The same for root, in another user's job, as that user.
SrunLine step_as_owner(const std::string& job, const std::string& uid, const std::string& gid);
// These two are root's. The second makes a job, which gets all of the nodes' resources or fails at once.
SrunLine without_allocation();
SrunLine in_own_job(const std::string& partition, const std::string& gres);

// The site's prolog has failed on these nodes, outside any job.
struct PrologFailed : Unanswered {
  explicit PrologFailed(Hosts failed)
      : Unanswered(fold_hosts(failed) + ": " + prolog_failure_text()), nodes(std::move(failed)) {}
  Hosts nodes;
};

// What else the caller of a step wants.
struct StepCare {
  Time deadline = Time::max();  // The step is ended then.
  std::function<void()> all_started = [] {};
};

// Gives the hub once the members have ended, or have had `patience` since they started. Throws Unanswered if srun
// starts none. Ctrl-C and the like end the step, and then this process.
Hub run_members(const SrunLine& srun, const Hosts& hosts, const std::vector<std::string>& arguments, Duration patience,
                const StepCare& care = {});

// One check of these nodes together. The second gives only its verdict.
Hub run_check(const SrunLine& srun, const Hosts& hosts, const TestRequest& request,
              const std::function<void()>& all_started);
Verdict check_over_streams(const SrunLine& srun, const Hosts& hosts, const TestRequest& request);

}  // namespace fabric_check
