// The rules of the prolog, and of a node's part in a test, around the rounds themselves.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// The history for a check that is about to begin. A drained node first asks Slurm whether somebody has lifted the
// drain.
History history_before_check(const Duty& duty);

// Of the user's options, the prolog uses only the waiver, the fabric and the number of rails.
Job prolog_job(const Duty& duty, const Hosts& hosts, const Options& options);
// Call this on the deciding node. Returns by the time `by`.
Verdict enact_for_job(const Duty& duty, const Job& job, const Options& options, const std::vector<Round>& rounds,
                      Verdict verdict, Time by);
// As `enact_for_job`. If the job may run and has restarted before, also calls `after_refusals`.
Verdict enact_for_prolog(const Duty& duty, const Job& job, const Options& options, const std::vector<Round>& rounds,
                         const Verdict& decided, int restarts, Time by);

// Unpins the job's priority, and adds to the verdict why the job was requeued. Calls the controller.
Verdict after_refusals(const Duty& duty, Verdict verdict, Time by);
// For a site where the prologs of a job's nodes do not run at the same time.
NodeCheck check_job_alone(const Duty& duty, const History& history, const Options& options);
History record_job_check(const Duty& duty, const NodeCheck& check, const std::string& slurm_conf);

// As in a prolog, a test looks at a fault again to confirm it. The verdict has no policy applied.
Job test_job(const Hosts& hosts, const Options& options);
NodeCheck test_alone(const Duty& duty, const History& history);
History record_test(const Duty& duty, NodeCheck check);

}  // namespace fabric_check
