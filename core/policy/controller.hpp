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

// Whether a test reserves its nodes to keep new jobs off them. A test for a starting job needs no reservation.
enum class Reserve { no, yes };

enum class Signalled { steps, script, whole_job };

class Controller {
 public:
  virtual ~Controller() = default;

  [[nodiscard]] virtual Time now() const = 0;
  virtual void sleep_for(Duration pause) = 0;
  // Returns false if `work` has not finished by the deadline. The work then keeps running in the background, so it must
  // own all the data that it uses.
  virtual bool run_until(Time deadline, std::function<void()> work) = 0;

  // The calls in this group have small answers.
  virtual Result<PoolNode> load_node(const std::string& name) = 0;
  virtual Result<JobRecord> load_job(std::uint32_t job) = 0;
  // Returns the job and any components that it leads, or an empty list if they cannot be loaded.
  virtual std::vector<JobRecord> load_components(std::uint32_t job) = 0;
  // Returns the nodes of each partition. The answer may come from a cache that is some minutes old, unless the cache
  // lacks the `wanted` partition.
  virtual Result<std::map<std::string, Hosts>> partitions(const std::string& wanted) = 0;
  // This answer may be cached too. If the site has no topology, the controller is not asked.
  virtual SwitchTree switch_tree() = 0;

  // The next two calls fetch whole tables, so their cost grows with the cluster. A healthy job must never need them.
  virtual Result<std::vector<PoolNode>> load_pool() = 0;
  // Whether an older job with that priority is pending in the partition of `job`.
  virtual Result<bool> has_equal_ahead(const JobRecord& job, std::uint32_t priority) = 0;

  // This node caches a census that allowed no drain, so that checks during an outage do not each fetch the node table.
  virtual std::optional<Census> recall_census() = 0;
  virtual void keep_census(const Census& census, std::chrono::seconds lifetime) = 0;

  // Returns false if a reservation of that name exists already.
  virtual Result<bool> reserve(const Reservation& reservation, Lasts lasts) = 0;
  virtual void unreserve(const std::string& name) = 0;
  virtual Result<> drain_node(const std::string& name, const std::string& reason) = 0;
  // Also brings back a node that is down.
  virtual Result<> resume_node(const PoolNode& node) = 0;
  // If a weight is given, the same call to the controller sets the node's Weight.
  virtual Result<> set_node_comment(const std::string& name, const std::string& comment,
                                    std::optional<std::uint32_t> weight) = 0;
  virtual Result<> set_node_weight(const std::string& name, std::uint32_t weight) = 0;
  // Starts the site's `notify` program, and does not wait for it.
  virtual void notify(const Notice& notice) = 0;

  // Whether fabric-check may test nodes outside any job when no administrator has asked for a test.
  [[nodiscard]] virtual bool may_test() const = 0;
  // Checks these nodes together, outside any job. The outcome is `unknown` if the check could not run by the deadline.
  virtual Verdict test(const Hosts& hosts, Reserve reserve, Time deadline) = 0;

  [[nodiscard]] virtual RestartLimits restart_limits() const = 0;
  // Asks the node's slurmd, not the controller.
  virtual Result<bool> runs_script(const std::string& node, std::uint32_t job) = 0;
  virtual Result<> update_job(std::uint32_t job, const JobUpdate& update) = 0;
  // Requeues the job only if it is running, so that a cancelled job stays cancelled.
  virtual Result<> requeue_job(std::uint32_t leader, bool hold) = 0;
  // Starts the follower, a process that outlives this one and calls `follow_up`. Does not wait for the follower.
  virtual Result<> leave_follower(const FollowUp& work) = 0;
  virtual Result<> fail_job(std::uint32_t job, const std::string& notice) = 0;
  // Writes the notice to the log of a running job. Returns once the notice has had time to arrive.
  virtual Result<> tell_job(std::uint32_t leader, const std::string& notice) = 0;
  // SIGKILL with `whole_job` cancels the job.
  virtual Result<> signal_job(std::uint32_t leader, int signal, Signalled whom) = 0;
};

}  // namespace fabric_check
