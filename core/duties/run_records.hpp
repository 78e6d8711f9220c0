// What root does, and what a node keeps, when the fabric has failed under a running job.
#pragma once

#include "core/duties/duty.hpp"
#include "core/watch/node_run.hpp"

namespace fabric_check {

// Each of these takes a duty with no job: the job has had its verdict, and nothing here refuses it.

// The job's nodes check each other as its prolog did.
Job watchers_job(const Duty& duty, const Hosts& hosts, std::optional<Fabric> wanted, bool patient);

// What the checks during a run have said of this node's echoes.
struct OwnEchoes {
  bool were_lost = false;                       // By whichever end's fault.
  std::map<std::string, std::string> at_fault;  // The finding's code, by the port that a ruling has put it down to.
};
OwnEchoes after_check(OwnEchoes known, const Verdict& verdict, int rank);

// Whether the job's end on this node is worth a call to the controller.
bool has_seen_trouble(const NodeRun& run, const OwnEchoes& echoes);

// Once the job has left the node: the ports that interrupted it, and any exclusion that the node is to lift.
void record_run(const Duty& duty, const JobRecord& job, const NodeRun& run, const OwnEchoes& echoes);

// For `report`: on the job while it runs, and else on this node. Only a fault is worth the latter.
void record_answer(const Duty& duty, std::uint32_t job, const Marks& answer);

}  // namespace fabric_check
