// All that the check of one node is given.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/environment.hpp"
#include "core/base/moment.hpp"
#include "core/base/system/clock.hpp"
#include "core/model/config.hpp"
#include "core/model/counters.hpp"
#include "core/model/history.hpp"
#include "core/model/job/library_settings.hpp"
#include "core/model/options.hpp"
#include "core/model/profile.hpp"
#include "core/model/verdict.hpp"
#include "core/observe/sysfs/ports.hpp"

namespace fabric_check {

using AccessErrors = std::map<std::string, AccessError>;  // By port label.

struct NodeContext {
  std::function<Inventory(Partitions)> read_inventory;
  // Counters are slow to read. A check that a job waits for leaves this empty, and uses the history's counters.
  std::function<CounterSample(const std::vector<Port>&)> read_counters;
  // Also empty in a check that a job waits for.
  std::function<GpuLayout(const Inventory&)> read_gpus;
  bool opens_devices = true;
  Config config;
  History history;
  std::optional<Boot> boot;
  std::function<std::int64_t()> wall_clock = seconds_since_epoch;
  bool observing = false;
  bool alone = false;  // No other node takes part.
  Options options;
  Environment environment;        // The job's.
  LibrarySettings library_files;  // Only the job's user reads them, so the prolog has none.
  LibrarySettings site_files;     // Root probes the paths that these files name.
  Memlock memlock;
  std::optional<Providers> providers;
  std::optional<std::vector<std::string>> stored_ports;
  std::optional<Choice> stored_choice;
  std::vector<std::string> hidden_devices;  // The job cannot use these devices, even after a repair.
  bool tidies = true;                       // As in Selection.
  // If set, a job that was given no device is not refused for that. Only the job's user can ask to check such a job.
  bool runs_without_devices = false;
  std::function<bool()> runs_another_job = [] { return false; };
  // Set if the caller is root. Returns the errors that the job's user gets on these ports.
  std::function<AccessErrors(const std::vector<Port>&)> access_of_user;
};

}  // namespace fabric_check
