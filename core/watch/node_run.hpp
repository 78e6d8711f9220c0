// What has happened to a running job's ports on one node. The node's watcher sends the whole record whenever it
// changes.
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
// NCCL's default retries, which are the most patient of any library, survive a loss that is shorter than this.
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
  bool has_lasted = false;  // The link has been down for `lasting_loss`.
  // The length of the latest loss that is over. Zero if the loss began and ended between two looks.
  std::int64_t seconds_out = 0;
  bool outlasted_retries = false;  // A loss lasted `retry_span`, or made the transport give up.
  bool has_timed_out = false;      // The port's transport has timed out waiting for a peer.
  std::string errors;              // Such as "symbol_error +300".
  bool has_many_errors = false;    // More than a healthy link has.
  FABRIC_CHECK_FIELDS(PortRun, port, leaf, use, is_open, drops, is_down, has_lasted, seconds_out, outlasted_retries,
                      has_timed_out, errors, has_many_errors);

  // Whether the loss of this link may be why the job did not succeed.
  [[nodiscard]] bool may_have_stopped_job() const { return use != Use::unused && (is_down || outlasted_retries); }
};

struct NodeRun {
  std::vector<PortRun> ports;
  int suspicions = 0;               // How often the transport's counters have called for a probe.
  int give_ups = 0;                 // How many of those times the transport had run out of retries.
  bool is_shared = false;           // Another job was on the node when the counters rose.
  std::optional<OnFault> on_fault;  // The action that a step on the node has asked for.
  std::int64_t watcher = 0;         // An ID that tells the node's watchers apart.
  FABRIC_CHECK_FIELDS(NodeRun, ports, suspicions, give_ups, is_shared, on_fault, watcher);

  // A healthy job's watchers send nothing.
  [[nodiscard]] bool is_worth_reporting() const {
    return suspicions > 0 || on_fault ||
           std::ranges::any_of(ports, [](const PortRun& port) { return port.drops > 0 || port.has_many_errors; });
  }
};

// A congested fabric times out all day, and must not be probed all day. A transport rarely gives up, so that is probed
// sooner.
constexpr std::chrono::seconds pause_after_suspicions(int count, bool has_given_up) {
  return sample_interval * (1 << std::min(count, has_given_up ? 2 : 6));
}

}  // namespace fabric_check
