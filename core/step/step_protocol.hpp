// What passes between the plugin and the helper.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/environment.hpp"
#include "core/step/run_paths.hpp"

namespace fabric_check {

// Slurm makes up such a number for `srun --no-allocate`.
constexpr bool is_outside_any_job(std::uint32_t job) { return job >= 0xffff0000; }

// The option of sbatch or salloc, as Slurm hands a job-control variable to the prolog and to the job.
inline constexpr const char* job_option_name = "FABRIC_CHECK";
inline constexpr const char* job_option_in_prolog = "SPANK_FABRIC_CHECK";
inline constexpr const char* job_option_in_job = "SLURM_SPANK_FABRIC_CHECK";
// Set in the step that a batch step starts in order to check the whole allocation.
inline constexpr const char* relay_variable = "FABRIC_CHECK_RELAY";
// Also set in that checking step, if a step of one node started it.
inline constexpr const char* one_node_relay_variable = "FABRIC_CHECK_RELAY_KEEPS";
// The result of a script's check, for the steps that it starts.
inline constexpr const char* result_variable = "FABRIC_CHECK_RESULT";
inline constexpr const char* restart_variable = "SLURM_RESTART_COUNT";
inline constexpr const char* verdict_variable = "FABRIC_CHECK_VERDICT";
inline constexpr const char* propagated_memlock_variable = "SLURM_RLIMIT_MEMLOCK";

inline constexpr const char* image_root = "/proc/self/fd/0/.";

inline constexpr std::size_t max_environment_bytes = 16 << 20;

struct StepRequest {
  std::uint32_t job = 0;
  std::uint32_t step = 0;
  int rank = 0;
  int nodes = 1;
  bool script = false;  // A batch script or a shell, from which a launcher may start ranks on all of the job's nodes.
  bool typed = false;   // The option is on this very srun, and not inherited.
  std::optional<std::string> items;
  std::string program;
  std::string config;     // Empty: the default.
  bool in_image = false;  // The task is in its container, and the helper's standard input is the container's root.

  // Private to the job's user. The path includes the rank, so that several nodes may share one /run.
  [[nodiscard]] std::string directory(int node_rank) const;
  [[nodiscard]] std::string directory() const { return directory(rank); }
  [[nodiscard]] std::string environment_file() const { return directory() + "/environment"; }
  [[nodiscard]] std::string lock_file() const { return directory() + "/lock"; }
  // Without a prolog, the step's own check leaves these two.
  [[nodiscard]] std::string result_file() const { return directory() + "/result"; }
  [[nodiscard]] std::string baseline_file() const { return directory() + "/baseline"; }

  [[nodiscard]] std::vector<std::string> arguments() const;
  static std::optional<StepRequest> from_arguments(const std::vector<std::string>& arguments);
};

// Whether pyxis has been asked for a container, which it may not have entered yet.
bool asks_for_pyxis(const Environment& job);

enum class Order : char {
  timeout = 'T',  // The site's timeout, in milliseconds. The helper must send it within `min_timeout`.
  say = 'P',      // The first task prints `value`, at once.
  output = 'O',   // The same, on standard output.
  set = 'S',
  unset = 'U',
  lift_memlock = 'L',
  near = 'N',                    // `key` lists a port's nearby CPUs. A task there gets the NAME=value lines of `value`.
  far = 'F',                     // What to say of a task that is near no port.
  unless_set = 'V',              // A shortcut does not apply if the variable `key` is set,
  unless_denied = 'D',           // if the task's cgroup denies the device file `key`,
  unless_memlock_limited = 'M',  // or if the task's limit may need repair.
  insert_word = 'W',             // For `exec`: `value` goes into the command, at the place `key`.
  refuse = 'R',
  complete = 'C',  // Without this order, the plugin ignores the orders so far.
  give_up = 'G',   // `value` says why there is no verdict.
  end_step = 'K',  // Some node missed the refusal, and would hang.
};

struct Directive {
  Order order = Order::say;
  std::string key;
  std::string value;
  bool operator==(const Directive&) const = default;
};

std::string encode_directives(const std::vector<Directive>& directives);
// Takes the whole directives off the front of `stream`.
std::vector<Directive> take_directives(std::string& stream);

}  // namespace fabric_check
