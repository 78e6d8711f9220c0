// What has become of a running job's ports on one node. Its watcher sends all of it whenever it changes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/fields.hpp"
#include "core/model/job/on_fault.hpp"

namespace fabric_check {

inline constexpr std::chrono::seconds sample_interval{10};
// NCCL's default retries, which are the most patient, outlast a shorter loss.
inline constexpr std::chrono::seconds retry_span{30};
// `on_fault` waits this long.
inline constexpr std::chrono::seconds lasting_loss{60};

// Whether the job has had the port's device open.
enum class Use { unknown, unused, used };
constexpr auto names_of(Use /*tag*/) { return std::array{"unknown", "unused", "used"}; }

struct PortRun {
  std::string port;
  std::string leaf;
  Use use = Use::unknown;
  bool is_open = false;  // At the latest look at the job's processes.
  int drops = 0;
  bool is_down = false;
  bool has_lasted = false;         // It has been down for `lasting_loss`.
  std::int64_t seconds_out = 0;    // In the latest loss that is over. Zero: it came and went between two looks.
  bool outlasted_retries = false;  // Some loss took `retry_span`, or the transport gave up over it.
  bool has_timed_out = false;      // Its transport has waited in vain for some peer.
  std::string errors;              // Such as "symbol_error +300".
  bool has_many_errors = false;    // More than a healthy link has.
  FABRIC_CHECK_FIELDS(PortRun, port, leaf, use, is_open, drops, is_down, has_lasted, seconds_out, outlasted_retries,
                      has_timed_out, errors, has_many_errors);

  // The loss of its link may be why the job did not succeed.
  [[nodiscard]] bool may_have_stopped_job() const { return use != Use::unused && (is_down || outlasted_retries); }
};

struct NodeRun {
  std::vector<PortRun> ports;
  int suspicions = 0;               // How often the transport's counters have called for a probe.
  int give_ups = 0;                 // How many of those times it had run out of retries.
  bool is_shared = false;           // Another job was there when they rose.
  std::optional<OnFault> on_fault;  // A step that runs there has asked for it.
  std::int64_t watcher = 0;         // It tells the node's watchers apart.
  FABRIC_CHECK_FIELDS(NodeRun, ports, suspicions, give_ups, is_shared, on_fault, watcher);

  // A healthy job's watchers send nothing.
  [[nodiscard]] bool is_worth_reporting() const {
    return suspicions > 0 || on_fault ||
           std::ranges::any_of(ports, [](const PortRun& port) { return port.drops > 0 || port.has_many_errors; });
  }
};

// A congested fabric times out all day, and must not be probed all day. Giving up is rare, and is looked into sooner.
constexpr std::chrono::seconds pause_after_suspicions(int count, bool has_given_up) {
  return sample_interval * (1 << std::min(count, has_given_up ? 2 : 6));
}

}  // namespace fabric_check
