// The site's settings. docs/configuration.md describes the file.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.hpp"
#include "core/model/job/on_fault.hpp"
#include "core/model/policy.hpp"

namespace fabric_check {

inline constexpr const char* default_config_path = "/etc/fabric-check.toml";
inline constexpr std::size_t max_config_bytes = 1 << 20;
inline constexpr std::chrono::seconds default_timeout{20};
inline constexpr std::chrono::seconds min_timeout{5};
// Slurm kills a health check after a minute, and may drain a node whose step ignores a cancellation for as long.
inline constexpr std::chrono::seconds max_timeout{55};

enum class Mode { enforce, observe, off };
constexpr auto names_of(Mode /*tag*/) { return std::array{"enforce", "observe", "off"}; }

struct Expectation {
  std::optional<Fabric> fabric;
  int ports = 1;
  double min_rate_gbps = 0;
  FABRIC_CHECK_FIELDS(Expectation, fabric, ports, min_rate_gbps);
};

struct DrainBudget {
  int amount = 10;
  bool percent = true;
};

struct PortRange {
  int first = 0;  // Zero: any port that the kernel picks.
  int last = 0;
};

// What a partition may set for itself. Settings that it leaves out come from the rest of the file.
struct PartitionSettings {
  Mode mode = Mode::enforce;
  bool allow_waiver = true;
  Policy policy;
  bool hide_dead_ports = false;
  OnFault on_fault = OnFault::tell;
};

// The settings as they apply to one node.
struct Config {
  Mode mode = Mode::enforce;
  std::chrono::seconds timeout = default_timeout;
  DrainBudget max_drained;
  bool allow_waiver = true;
  std::chrono::seconds recheck_after{60};
  std::chrono::seconds probation{600};
  std::chrono::seconds boot_grace{120};
  PortRange tcp_ports;
  std::string metrics_file;
  bool through_rdma_cm = false;
  bool warn_slow_path = true;
  // Off by default, because no single way of hiding suits both PSM3 and MVAPICH2. docs/hiding.md has the details.
  bool hide_dead_ports = false;
  OnFault on_fault = OnFault::tell;
  std::optional<Expectation> expect;
  std::vector<std::string> ignore;  // Devices, or ports as "mlx5_0:2".
  std::vector<std::string> rails;   // The devices or ports of the job's network, written as in `ignore`.
  Policy policy;
  std::string notify;
  std::string resume_check;
  std::optional<bool> auto_test;  // Absent: on only where a test would run no prolog of the site's.
  std::map<std::string, PartitionSettings> partitions;

  // The site has said which ports are for jobs, and so wants libraries kept off the others.
  [[nodiscard]] bool chooses_ports() const {
    return !rails.empty() || !ignore.empty() || (expect && expect->fabric == Fabric::tcp);
  }

  // The settings as they apply to a job in that partition.
  [[nodiscard]] Config in_partition(const std::string& name) const;
};

// "20s", "10m" or "2h".
std::optional<std::chrono::seconds> parse_duration(std::string_view text);

}  // namespace fabric_check
