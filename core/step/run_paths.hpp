// Where the hooks, the plugin and the helper keep their files on a node.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace fabric_check {

inline constexpr const char* run_root = "/run/fabric-check";
inline constexpr const char* applied_results = "/run/fabric-check/jobs";
inline constexpr const char* partitions_cache = "/run/fabric-check/partitions";
inline constexpr const char* switches_cache = "/run/fabric-check/switches";
inline constexpr const char* census_cache = "/run/fabric-check/census";
inline constexpr const char* undrained_note = "/run/fabric-check/undrained";
inline constexpr const char* state_root = "/var/lib/fabric-check";
inline constexpr const char* kept_reports = "/var/lib/fabric-check/reports";

// The prolog's result, for the job's steps.
inline std::string applied_result_path(std::uint32_t job) { return applied_results + ("/" + std::to_string(job)); }

inline std::string shortcut_path(std::uint32_t job) { return applied_result_path(job) + ".shortcut"; }

// What the prolog learnt of the addresses of cloud and dynamic nodes.
inline std::string addresses_path(std::uint32_t job) { return applied_result_path(job) + ".addresses"; }

// The node's traffic up to the job's prolog.
inline std::string baseline_path(std::uint32_t job) { return applied_result_path(job) + ".baseline"; }
// The file is empty until a step of another job has ended on this node.
inline std::string shared_path(std::uint32_t job) { return applied_result_path(job) + ".shared"; }

// Notes that the prolog had no disk space for the job's result. The prolog creates the first of these two files that it
// can. The file has a non-zero length only for a refusal, and uses no data blocks.
inline std::array<std::string, 2> lost_result_paths(std::uint32_t job) {
  return {applied_result_path(job) + ".lost", state_root + ("/" + std::to_string(job)) + ".lost"};
}
// What the job's tasks get in place of the node's own list of devices, where some are hidden from them.
struct HidingFiles {
  explicit HidingFiles(std::uint32_t job) : directory(applied_result_path(job) + ".hiding") {}

  std::string directory;
  std::string device_list = directory + "/infiniband";
  std::string character_devices = directory + "/char";
  std::string placeholder = directory + "/placeholder";
  std::string device_files = directory + "/device-files";  // One on each line. This file is written last.
  std::string obstacle = directory + "/obstacle";          // Written instead if hiding failed, with the cause.
};
inline constexpr const char* device_list_path = "/sys/class/infiniband";
inline constexpr const char* character_devices_path = "/dev/char";

// The prolog ran, and had no result for the job's steps.
inline std::string unapplied_path(std::uint32_t job) { return applied_result_path(job) + ".unapplied"; }
// Marks that the stored result refuses the job. This file stops the job even if a step's helper is killed, as may
// happen in a requeue.
inline std::string refused_path(std::uint32_t job) { return applied_result_path(job) + ".refused"; }
// Our prolog has run on this node, so a job that has had none was skipped by Slurm.
inline constexpr const char* prolog_note = "/run/fabric-check/has-prolog";
// Root's sockets.
inline constexpr const char* prolog_sockets = "/run/fabric-check/prolog";
inline constexpr const char* steps_root = "/run/fabric-check/steps";

// Private to the job's user, for what one of its steps leaves to the next.
inline std::string job_directory(std::uint32_t job) { return steps_root + ("/" + std::to_string(job)); }

// Root's watcher of the job lives as long as this note does.
inline std::string watched_path(std::uint32_t job) { return applied_result_path(job) + ".watched"; }
// Where the job's watcher listens. If root runs no watcher, the job's user may run one.
inline std::string roots_watcher_path(std::uint32_t job) {
  return prolog_sockets + ("/" + std::to_string(job)) + ".watcher";
}
inline std::string users_watcher_path(std::uint32_t job) { return job_directory(job) + "/watcher"; }
// Our epilog has run on this node.
inline constexpr const char* epilog_note = "/run/fabric-check/has-epilog";

}  // namespace fabric_check
