// What this process finds around it: variables, limits, settings and history.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <string>

#include "core/base/environment.hpp"
#include "core/base/system/background.hpp"
#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"
#include "core/node/local_machine.hpp"
#include "core/store/history_file.hpp"

namespace fabric_check {

// Empty if it is not set.
std::string own_variable(const char* name);
Environment own_environment();

// What this process was started with and has changed since, for a program that is to take its place.
struct Inherited {
  Environment environment;
  void (*on_broken_pipe)(int) = nullptr;
};
Inherited& inherited();

// Ctrl-C and the like, unless this process was started to ignore them.
sigset_t interrupting_signals();

// Slurm's name for this node, else its short host name.
std::string own_node_name();

// The limits for a task started from here. Afterwards our own soft limit is the hard one, as after a repair.
Memlock take_memlock(std::string_view propagated = {});

// `path` may be empty, for the default.
Result<Config> site_config(const std::string& path, const std::string& node);
// The default if the settings are bad.
std::chrono::seconds site_timeout(const std::string& path);
HistoryFile history_file(const std::string& node);
std::string journal_path(const std::string& node);

// This machine, with its history if that can be read.
NodeContext live_context(const Config& config, const std::string& node);
NodeContext live_context(const Config& config, History history);
// For NodeContext::read_gpus. `root` is "" for this machine.
std::function<GpuLayout(const Inventory&)> gpu_reader(const std::string& root);

// A task that srun has started has the login node's SLURM_CONF, which may name no file here.
void drop_foreign_slurm_conf();
// Sets SLURM_CONF, unless it is set. The caller must have no other thread.
void use_remembered_slurm_conf(const History& history);
// Looks at the job's libfabric, if it has one. The caller must have no other thread.
std::optional<Providers> check_providers(const std::optional<std::string>& library, const Environment& job,
                                         Time deadline);

}  // namespace fabric_check
