// The subcommands. Each gives its exit status, and throws if its usage, input or configuration is bad.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/base/system/files.hpp"
#include "core/model/options.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

enum class Exit { usable = 0, failed = 1, bad_input = 2, unknown = 3 };

struct Arguments {
  std::string config;  // Empty: the default.
  std::string root;    // Empty: this machine.
  std::string user;
  std::string name;  // Of this node, in Slurm.
  Options options;
  bool json = false;
  bool all = false;
  bool why = false;
  bool verify = false;
  bool strict = false;
  std::string time_limit = "10m";
  std::string partition;
  std::string job;
  std::size_t good = 0;
  std::string share;
  std::string since;
  std::string html;
  std::optional<std::string> candidate;  // A settings file to validate.
  std::vector<std::string> operands;
};

Exit run_node(const Arguments& arguments);
Exit run_env(const Arguments& arguments);
// Ends this process.
Exit run_exec(const Arguments& arguments);
Exit run_explain(const Arguments& arguments);
Exit run_snapshot(const Arguments& arguments);
Exit run_report(const Arguments& arguments);
Exit run_resume(const Arguments& arguments);
Exit run_status(const Arguments& arguments);
Exit run_test(const Arguments& arguments);
Exit run_sweep(const Arguments& arguments);
Exit run_release(const Arguments& arguments);
Exit run_ticket(const Arguments& arguments);
Exit run_survey(const Arguments& arguments);
Exit run_withdraw(const Arguments& arguments);
Exit run_doctor(const Arguments& arguments);
Exit run_prolog(const Arguments& arguments);
Exit run_epilog(const Arguments& arguments);
Exit run_health(const Arguments& arguments);

// What the plugin, srun or the helper itself runs.
Exit run_step(const StepRequest& request);
Exit run_rouse(const StepRequest& request);
Exit run_end_step(const StepRequest& request);
Exit run_afterwards(const StepRequest& request, const std::vector<std::string>& arguments);
Exit run_image_look(const StepRequest& request, const std::vector<std::string>& arguments);
Exit run_access(const std::vector<std::string>& arguments);
Exit run_notifier(const std::vector<std::string>& arguments);
Exit run_follower(const std::vector<std::string>& arguments);
Exit run_watcher();
Exit run_teller(const std::vector<std::string>& arguments);
Exit run_farewell(const std::vector<std::string>& arguments);
Exit run_prolog_aside(const std::vector<std::string>& arguments);
Exit run_test_task(const std::vector<std::string>& arguments);
Exit run_test_member(const std::vector<std::string>& arguments);
Exit run_capture_member(const std::vector<std::string>& arguments);
Exit run_ticket_task(const std::vector<std::string>& arguments);
Exit run_doctor_task(const std::vector<std::string>& arguments);
Exit run_survey_task(const std::vector<std::string>& arguments);
Exit run_journal_task(const std::vector<std::string>& arguments);

template <typename Value>
Value or_throw(Result<Value> result) {
  if (!result) throw std::runtime_error(result.error());
  if constexpr (!std::is_void_v<Value>) return std::move(*result);
}

}  // namespace fabric_check
