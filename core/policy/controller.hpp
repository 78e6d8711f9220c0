// The seam between the policy and the scheduler's controller. Every call may block for many seconds.
#pragma once

#include <functional>
#include <set>

#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"
#include "core/model/switch.hpp"
#include "core/model/verdict.hpp"
#include "core/policy/drains/census.hpp"
#include "core/policy/jobs/job_record.hpp"
#include "core/policy/notice.hpp"

namespace fabric_check {

inline constexpr std::string_view unknown_job_error = "Slurm does not know the job";

struct Reservation {
  std::string name;
  Hosts nodes;
};

enum class Lasts { a_minute, a_test };

// A test may have the scheduler keep new jobs off its nodes. Those of a starting job need no such care.
enum class Reserve { no, yes };

enum class Signalled { steps, script, whole_job };

class Controller {
 public:
  virtual ~Controller() = default;

  [[nodiscard]] virtual Time now() const = 0;
  virtual void sleep_for(Duration pause) = 0;
  // False if `work` is not over by the deadline. It then goes on by itself, and so must own all that it uses.
  virtual bool run_until(Time deadline, std::function<void()> work) = 0;

  // Small answers.
  virtual Result<PoolNode> load_node(const std::string& name) = 0;
  virtual Result<JobRecord> load_job(std::uint32_t job) = 0;
  // The job, and any components that it leads. None if they cannot be had.
  virtual std::vector<JobRecord> load_components(std::uint32_t job) = 0;
  // Their nodes, which may be as of some minutes ago unless the `wanted` one is new.
  virtual Result<std::map<std::string, Hosts>> partitions(const std::string& wanted) = 0;
  // Likewise. A site with no topology is not asked.
  virtual SwitchTree switch_tree() = 0;

  // Whole tables, whose cost grows with the cluster. Only a drain or a resume that is due asks for them.
  virtual Result<std::vector<PoolNode>> load_pool() = 0;
  // Whether a job with that priority, which was submitted before this one, is pending in its partition.
  virtual Result<bool> has_equal_ahead(const JobRecord& job, std::uint32_t priority) = 0;

  // This node keeps a census that left no room, so that an outage does not fetch the node table for each check.
  virtual std::optional<Census> recall_census() = 0;
  virtual void keep_census(const Census& census, std::chrono::seconds lifetime) = 0;

  // False if there is one of that name already.
  virtual Result<bool> reserve(const Reservation& reservation, Lasts lasts) = 0;
  virtual void unreserve(const std::string& name) = 0;
  virtual Result<> drain_node(const std::string& name, const std::string& reason) = 0;
  // It also brings back a node that is down.
  virtual Result<> resume_node(const PoolNode& node) = 0;
  // Any weight goes in the same call.
  virtual Result<> set_node_comment(const std::string& name, const std::string& comment,
                                    std::optional<std::uint32_t> weight) = 0;
  virtual Result<> set_node_weight(const std::string& name, std::uint32_t weight) = 0;
  // It returns at once.
  virtual void notify(const Notice& notice) = 0;

  // Whether nodes may be tested outside any job without an administrator's asking.
  [[nodiscard]] virtual bool may_test() const = 0;
  // One such check of these nodes together. It is `unknown` if it could not be run by the deadline.
  virtual Verdict test(const Hosts& hosts, Reserve reserve, Time deadline) = 0;

  [[nodiscard]] virtual RestartLimits restart_limits() const = 0;
  // That node's slurmd is asked, and not the controller.
  virtual Result<bool> runs_script(const std::string& node, std::uint32_t job) = 0;
  virtual Result<> update_job(std::uint32_t job, const JobUpdate& update) = 0;
  // Only if it is running, so that a cancelled job stays cancelled.
  virtual Result<> requeue_job(std::uint32_t leader, bool hold) = 0;
  // It has `follow_up` called in a process that outlives this one, and returns at once.
  virtual Result<> leave_follower(const FollowUp& work) = 0;
  virtual Result<> fail_job(std::uint32_t job, const std::string& notice) = 0;
  // Into the log of a running job. It returns once that has had time to arrive.
  virtual Result<> tell_job(std::uint32_t leader, const std::string& notice) = 0;
  // SIGKILL for the whole job cancels it.
  virtual Result<> signal_job(std::uint32_t leader, int signal, Signalled whom) = 0;
};

}  // namespace fabric_check
