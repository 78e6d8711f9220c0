// The rules of the prolog, and of a node's part in a test, around the rounds themselves.
#pragma once

#include "core/duties/duty.hpp"

namespace fabric_check {

// The history for a check that is about to begin. If somebody has lifted our drain, the node learns of it first.
History history_before_check(const Duty& duty);

// All that the prolog takes from the user's options is the waiver and the fabric.
Job prolog_job(const Duty& duty, const Hosts& hosts, const Options& options);
// On the deciding node, by that time.
Verdict enact_for_job(const Duty& duty, const Job& job, const Options& options, const std::vector<Round>& rounds,
                      Verdict verdict, Time by);
// The same. If the job runs after `restarts`, it also frees its priority and adds why it was requeued.
Verdict enact_for_prolog(const Duty& duty, const Job& job, const Options& options, const std::vector<Round>& rounds,
                         const Verdict& decided, int restarts, Time by);

// That last part. It calls the controller.
Verdict after_refusals(const Duty& duty, Verdict verdict, Time by);
// Where the prologs of a job's nodes do not run together.
NodeCheck check_job_alone(const Duty& duty, const History& history, const Options& options);
History record_job_check(const Duty& duty, const NodeCheck& check, const std::string& slurm_conf);

// As in a prolog, a fault is looked at until it is confirmed. The verdict is under no policy.
Job test_job(const Hosts& hosts, const Options& options);
NodeCheck test_alone(const Duty& duty, const History& history);
History record_test(const Duty& duty, NodeCheck check);

}  // namespace fabric_check
