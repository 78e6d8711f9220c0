// What the prolog, the epilog and the health check share. They run as root, and trust only slurmd's variables.
#pragma once

#include "core/duties/duty.hpp"
#include "core/store/result_file.hpp"
#include "spank/helper/access.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {

struct Hook {
  std::string node;
  std::optional<std::uint32_t> job;
  std::string subject;  // "job 4711", "health" or "test".
  std::string partition;
  std::string config_path;  // As it was given.
  Config config;            // For a job, those of its partition.
  Time started;
  Time deadline;
  std::optional<User> user;  // The job's. Without one, only what no user could do is a fault.
  // Slurm waits for a prolog. A check that runs aside may outlast the job's run, and must then leave the next alone.
  std::function<bool()> run_has_ended = [] { return false; };

  void log(const std::string& text) const { log_decision(subject + ": " + text); }
  // Failing to keep a record is no reason to do anything else.
  void note(const Result<>& result) const;
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>{Clock::now() - started}.count(); }
  [[nodiscard]] StoredResult result(const Hosts& hosts, const Verdict& verdict) const;
  [[nodiscard]] NodeContext context(History history) const;
  // With the real controller, and this node.
  [[nodiscard]] Duty duty() const;
  void write_metrics(const Verdict& verdict, int rank) const;
};

// Throws if the configuration is broken.
Hook make_hook(const std::string& config_path, const std::string& subject, std::optional<std::uint32_t> job);
// A survey describes the hardware afresh, so of the settings it takes only those that say how to probe.
Hook make_survey_hook(const std::string& config_path);

// For a job, or else the health check. With a broken configuration, or mode "off", `work` is not run.
Exit run_hook(const Arguments& arguments, std::optional<std::uint32_t> job,
              const std::function<Exit(const Hook&)>& work);

// Throws if slurmd did not give it.
std::uint32_t number_from_slurmd(const char* variable);

}  // namespace fabric_check
