// The seam between root's duties and the node that they run on.
#pragma once

#include <functional>

#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"
#include "core/policy/ledger/ledger.hpp"
#include "core/policy/notice.hpp"

namespace fabric_check {

// A call that takes a deadline returns by then, even if a driver is stuck.
class OwnNode {
 public:
  virtual ~OwnNode() = default;

  [[nodiscard]] virtual std::int64_t wall_clock() const = 0;
  [[nodiscard]] virtual Boot boot() const = 0;
  virtual void log(const std::string& text) = 0;

  virtual History history() = 0;
  // Changes the history under a lock. Returns the changed history even if it could not be stored.
  virtual History update_history(const std::function<History(History)>& change) = 0;

  virtual void add_to_journal(const Marks& entries) = 0;
  // Whether Slurm is known to have no drain of ours on this node. The note expires after an hour. A reboot removes the
  // note, and a full disk cannot prevent its removal.
  virtual bool is_known_undrained() = 0;
  virtual void set_known_undrained(bool known) = 0;

  // Sends no traffic, and applies no policy.
  virtual NodeCheck check_alone(const History& history, std::optional<Fabric> fabric, Time deadline) = 0;
  virtual std::optional<CounterSample> sample_counters(const std::vector<Port>& ports, Time deadline) = 0;
  // By label. A port that got no answer is left out.
  virtual std::map<std::string, Neighbour> ask_neighbours(const std::vector<Port>& ports, Time deadline) = 0;

  virtual bool slurmd_answers(Time deadline) = 0;
  // The error says how the site's program failed.
  virtual Result<> run_resume_check(Time deadline) = 0;

  // As Verdict::job_notes, from the job's latest check on this node. Empty if there was none.
  virtual std::string kept_job_notes(std::uint32_t job) = 0;
  // Stores the refusal for the plugin, which then stops the job even if the calls to the controller fail.
  virtual void store_refusal(const Hosts& hosts, const Verdict& verdict) = 0;
  // Starts a process that outlives this one and calls `tell_site`. Does not wait for that process.
  virtual void tell_site_later(const std::vector<Notice>& lost_rails) = 0;
  // Tells the running jobs that have a port whose counters have risen.
  virtual void tell_running_jobs(const std::vector<CounterEvent>& risen) = 0;
};

}  // namespace fabric_check
