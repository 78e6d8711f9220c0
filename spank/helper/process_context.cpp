#include "spank/helper/process_context.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "core/base/system/own_environment.hpp"
#include "core/base/text.hpp"
#include "core/model/memlock.hpp"
#include "core/node/job_providers.hpp"
#include "core/observe/boot.hpp"
#include "core/observe/hardware/gpu_reader.hpp"
#include "core/step/step_protocol.hpp"
#include "core/store/config_file.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {

std::string own_variable(const char* name) { return text_of(std::getenv(name)); }

Environment own_environment() { return environment_from(environ); }

Inherited& inherited() {
  static Inherited kept;
  return kept;
}

sigset_t interrupting_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  return signals;
}

std::string own_node_name() {
  const std::string named = own_variable("SLURMD_NODENAME");
  const std::string host = own_host_name();
  return named.empty() ? host.substr(0, host.find('.')) : named;
}

Memlock take_memlock(std::string_view propagated) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const Memlock memlock = memlock_for_task(limit.rlim_cur, limit.rlim_max, propagated);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_MEMLOCK, &limit);
  return memlock;
}

Result<Config> site_config(const std::string& path, const std::string& node) {
  if (path.empty()) return load_config(default_config_path, node, IfMissing::use_defaults);
  return load_config(path, node, IfMissing::fail);
}

std::chrono::seconds site_timeout(const std::string& path) { return site_config(path, "").value_or(Config{}).timeout; }

HistoryFile history_file(const std::string& node) { return {state_root, node, run_root}; }

std::string journal_path(const std::string& node) { return std::string{state_root} + "/journal-" + node; }

NodeContext live_context(const Config& config, const std::string& node) {
  return live_context(config, history_file(node).read().value_or(History{}));
}

NodeContext live_context(const Config& config, History history) {
  return {.read_inventory = [](Partitions wanted) { return read_inventory_or_throw("", wanted); },
          .config = config,
          .history = std::move(history),
          .boot = read_boot()};
}

std::function<GpuLayout(const Inventory&)> gpu_reader(const std::string& root) {
  return [root](const Inventory& inventory) { return read_gpu_layout(root, inventory); };
}

void drop_foreign_slurm_conf() {
  if (access(own_variable("SLURM_CONF").c_str(), R_OK) != 0) unset_own_variable("SLURM_CONF");
}

void use_remembered_slurm_conf(const History& history) {
  if (!own_variable("SLURM_CONF").empty()) return;
  // libslurm would wait a minute for a file that is gone.
  if (access(history.slurm_conf.c_str(), R_OK) == 0) set_own_variable("SLURM_CONF", history.slurm_conf);
}

std::optional<Providers> check_providers(const std::optional<std::string>& library, const Environment& job,
                                         Time deadline) {
  if (!library) return std::nullopt;
  auto providers = probe_providers(*library, job, deadline);
  return providers ? std::optional{std::move(*providers)} : std::nullopt;
}

}  // namespace fabric_check
