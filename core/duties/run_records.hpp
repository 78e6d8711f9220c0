// What root does, and what a node keeps, when the fabric has failed under a running job.
#pragma once

#include "core/duties/duty.hpp"
#include "core/watch/node_run.hpp"

namespace fabric_check {

// Each function here takes a duty with no job: the job has had its verdict, and nothing here refuses the job.

// The job's nodes check each other as its prolog did.
Job watchers_job(const Duty& duty, const Hosts& hosts, std::optional<Fabric> wanted, bool patient);

// What the checks during a run have said of this node's echoes.
struct OwnEchoes {
  bool were_lost = false;                       // True whichever end was at fault.
  std::map<std::string, std::string> at_fault;  // By port: the code of the finding that is blamed on the port.
};
OwnEchoes after_check(OwnEchoes known, const Verdict& verdict, int rank);

// Whether the job's end on this node is worth a call to the controller.
bool has_seen_trouble(const NodeRun& run, const OwnEchoes& echoes);

// Call this once the job has left the node. Records the ports that interrupted the job, and any exclusion that the node
// must lift later.
void record_run(const Duty& duty, const JobRecord& job, const NodeRun& run, const OwnEchoes& echoes);

// Stores the answer for `report`: on the job while the job runs, and otherwise on this node. The node stores only an
// answer that names a fault.
void record_answer(const Duty& duty, std::uint32_t job, const Marks& answer);

}  // namespace fabric_check
