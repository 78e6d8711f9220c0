// Holds a month against the words of docs/promises.md. It knows what was staged, and what Slurm was told, and calls
// nothing of the product's.
#pragma once

#include <map>

#include "tests/simulator/fleet/losses.hpp"
#include "tests/simulator/fleet/staging.hpp"

namespace fabric_check::simulator {

struct FleetScore {
  int months = 0;
  std::int64_t node_months = 0;
  int most_nodes = 0;
  std::int64_t jobs = 0;
  std::int64_t refusals = 0;
  std::int64_t restarted_jobs = 0;  // They ran after a refusal.
  Losses losses;                    // They mean something only on a full cluster.
  std::int64_t health_checks = 0;
  std::int64_t tests = 0;
  std::int64_t own_drains = 0;    // For the node's own fault.
  std::int64_t named_drains = 0;  // For a switch or a subnet manager that the reason names too.
  std::int64_t blind_drains = 0;  // For a switch that Slurm has no topology of.
  std::int64_t resumes = 0;
  std::map<std::string, std::vector<std::string>> breaches;  // By promise.
};

// The names of the promises that the judge keeps.
const std::vector<std::string>& fleet_promises();

// The check in which a node was drained.
struct Occasion {
  std::vector<int> nodes;
  bool got_no_reply = false;  // On no port, in two of its rounds.
};

// What a job's user could see of its check.
struct JobStart {
  bool runs = false;
  bool all_answered = false;
  bool was_told = false;  // It got a warning or a correction.
  double seconds = 0;
  std::optional<int> fewest_ports;  // Absent: its variables were left alone.
};

class FleetJudge {
 public:
  FleetJudge(const Staging& staging, FleetScore& score)
      : staging_(staging), score_(score), nodes_(staging.nodes.size()) {}

  void drained(int node, const std::string& reason, const Occasion& occasion, std::int64_t now);
  void resumed(int node, bool slurmd_answers, std::int64_t now);
  void resumed_by_hand(int node, std::int64_t now);
  // After each health check, and each check of a job or a test.
  void locks_taken(int locks, int changes_made, std::int64_t now);
  void job_refused(const std::vector<int>& nodes, const std::vector<bool>& shown_in_slurm, std::int64_t now);
  void job_checked(const std::vector<int>& nodes, const JobStart& start, std::int64_t now);
  // With the job's record as the prolog and its follower have left it.
  void job_left_nodes(const Work& work, const SchedulerState& slurm, std::int64_t now);
  void job_runs(const Work& work, const JobRecord& record, int restarts_hidden, std::int64_t now);
  void status_is_wrong(int node, const std::string& what, std::int64_t now);
  // From time to time, and at the end.
  void look_at_drains(std::int64_t now);
  void look_at_exclusions(const Work& work, const JobRecord& record, std::int64_t now);
  // At the end.
  void job_never_ran(const Work& work, std::int64_t now);
  // Once all is repaired, and a job has run on the node.
  void look_at_comment(int node, const std::string& comment, std::int64_t now);

  [[nodiscard]] int drained_nodes() const { return drained_; }

 private:
  struct Watched {
    std::string reason;  // Empty: it is not drained.
    std::int64_t drained_at = 0;
    std::int64_t resumed_by_hand = -1;
    int drains_for_silence = 0;
    bool is_overdue = false;
  };

  void breach(const std::string& promise, int node, const std::string& what, std::int64_t now);
  [[nodiscard]] int ports_with(int node, std::int64_t now, bool (*holds)(const Spell&)) const;
  [[nodiscard]] bool has_own_fault(int node, const std::string& reason, std::int64_t now) const;
  [[nodiscard]] bool has_flapped(int node, std::int64_t now) const;
  [[nodiscard]] std::vector<std::string> failed_leaves(const std::vector<int>& nodes, std::int64_t now) const;
  [[nodiscard]] std::int64_t well_since(int node, std::int64_t now) const;

  const Staging& staging_;
  FleetScore& score_;
  std::vector<Watched> nodes_;
  int drained_ = 0;
};

}  // namespace fabric_check::simulator
