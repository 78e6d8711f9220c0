#include "spank/cli/examination.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/model/memlock.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/report/text.hpp"
#include "core/store/config_file.hpp"
#include "spank/cli/slurm_conf_review.hpp"
#include "spank/cli/slurm_trials.hpp"
#include "spank/helper/installed_files.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/prolog_failures.hpp"
#include "spank/helper/site_program.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds doctor_patience{10};

// "22.05", from whichever of Slurm's programs is on this node.
std::optional<std::string> installed_release() {
  const std::string directories = own_variable("PATH") + ":/usr/sbin:/usr/bin";
  for (const char* program : {"/slurmd", "/srun"}) {
    for (const std::string_view directory : split(directories, ':')) {
      const auto output = Child::spawn({std::string{directory} + program, "-V"}, environment_entries(own_environment()))
                              .and_then([](Child child) { return child.finish(Clock::now() + doctor_patience); });
      const auto words = output ? split(trim(*output), ' ') : std::vector<std::string_view>{};
      if (words.size() == 2) return std::string{words[1].substr(0, std::string_view{"22.05"}.size())};
    }
  }
  return std::nullopt;
}

// In a child, since the file may be anything.
Result<std::string> plugin_release(const std::string& path) {
  return Child::fork([&]() -> std::string {
           void* plugin = dlopen(path.c_str(), RTLD_LAZY);
           const void* version = plugin == nullptr ? nullptr : dlsym(plugin, "plugin_version");
           return version == nullptr ? "" : release_name(*static_cast<const unsigned*>(version));
         })
      .and_then([](Child child) { return child.finish(Clock::now() + doctor_patience); });
}

// The file may be anything, and one that cannot be read counts as empty.
std::string content_of(const std::string& path) {
  constexpr std::size_t max_program_bytes = 256 << 20;
  return read_file(path, max_program_bytes).value_or("");
}

std::string or_default_path(const std::string& config_path) {
  return config_path.empty() ? default_config_path : config_path;
}

// "observe 1a2b3c4d"
std::string settings_summary(const std::string& config_path) {
  const Result<Config> config = site_config(config_path, own_node_name());
  if (!config) return "invalid";
  const std::string values = settings_as_values(content_of(or_default_path(config_path)));
  return values.empty() ? "defaults" : fmt::format("{} {}", name_of(config->mode), fingerprint(values));
}

// "prolog,epilog 1a2b3c4d": our scripts that Slurm runs.
std::string scripts_summary(const SlurmConf& conf) {
  std::vector<std::string> hooks;
  std::string contents;
  for (const auto& [key, hook] :
       {std::pair{"prolog", "prolog"}, {"epilog", "epilog"}, {"healthcheckprogram", "health"}}) {
    if (!runs_hook(conf, key, hook)) continue;
    hooks.emplace_back(hook);
    contents += content_of(installed_hook(hook));
  }
  return hooks.empty() ? "not run" : join(hooks, ",") + " " + fingerprint(contents);
}

std::string plugin_summary(const SlurmConf& conf) {
  const std::vector<PluginLine> lines = find_plugin_lines(conf);
  if (lines.empty()) return "not listed";
  const std::string content = content_of(lines.front().plugin);
  return content.empty() ? "missing" : fingerprint(join(lines.front().arguments, " ") + content);
}

std::int64_t last_check_in(const History& history) {
  std::int64_t last = history.sampled;
  for (const PortRecord& port : history.ports) last = std::max(last, port.passed);
  return last;
}

bool is_in_memory(const std::string& path) {
  struct statfs system {};
  return statfs(path.c_str(), &system) == 0 && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

class Doctor : Remarks {
 public:
  explicit Doctor(std::string config_path) : named_config_(std::move(config_path)) {}

  std::vector<Remark> examine() {
    check_configuration();
    check_helper();
    if (const auto conf = read_slurm_conf()) {
      check_plugin(*conf);
      const bool runs_health = review_slurm_conf(*conf, config_, release_.value_or(built_for_release()), *this);
      if (runs_health) check_health_environment(*conf, *this);
      if (release_ == built_for_release()) try_message(*conf, *this);
      check_memlock(*conf);
      if (runs_health) check_auto_test();
      if (runs_health) check_memory_of_ports();
    } else {
      problem(conf.error(), "set SLURM_CONF to the path of slurm.conf");
    }
    check_paths();
    check_program("notify", config_.notify, " is told of changes", "");
    check_program("resume_check", config_.resume_check, " must pass before a resume", ", so no node is resumed");
    return all;
  }

 private:
  [[nodiscard]] std::ptrdiff_t problems() const {
    return std::count_if(all.begin(), all.end(), [](const Remark& one) { return one.level == RemarkLevel::problem; });
  }

  [[nodiscard]] std::string config_path() const { return or_default_path(named_config_); }

  void check_configuration() {
    const auto config = site_config(named_config_, own_node_name());
    if (!config) return problem(config.error(), "correct that; until then nothing is checked");
    config_ = *config;
    fine(fmt::format("settings are valid; mode is {}", name_of(config_.mode)));
    struct stat status {};
    if (stat(config_path().c_str(), &status) == 0 && (status.st_mode & S_IROTH) == 0) {
      problem("users cannot read " + config_path() + ", so their steps are not checked",
              "run: chmod a+r " + shell_word(config_path()));
    }
  }

  void check_helper() {
    if (!release_) return advise("no slurmd or srun was found", "run this on a node of the cluster");
    if (*release_ == built_for_release()) return fine("the helper is built for Slurm " + *release_);
    problem(fmt::format("the helper is built for Slurm {}, and this is Slurm {}", built_for_release(), *release_),
            rebuild());
  }

  [[nodiscard]] std::string rebuild() const {
    return "install a build of fabric-check for Slurm " + release_.value_or("");
  }

  void check_plugin(const SlurmConf& conf) {
    const std::string wanted = "optional " + installed_plugin();
    const std::vector<PluginLine> lines = find_plugin_lines(conf);
    if (lines.empty())
      return problem("the plugin is not listed",
                     fmt::format("add to {}: {}", place_to_edit(conf.plugstack_path()), wanted));
    const PluginLine& line = lines.front();
    const std::string change = fmt::format("in {}, make that line: {}", place_to_edit(line.file), wanted);
    if (lines.size() > 1)
      problem("the plugin is listed more than once", "remove its line from " + place_to_edit(lines.back().file));
    if (line.required) problem("the plugin is 'required', so an upgrade of Slurm would stop every job", change);
    if (!line.plugin.starts_with('/')) return problem("the plugin is listed without its full path", change);
    const std::string release = plugin_release(line.plugin).value_or("");
    if (release.empty()) return problem(line.plugin + " is missing or cannot be loaded", change);
    if (release == release_.value_or(release))
      return fine(fmt::format("{} is listed, and built for Slurm {}", line.plugin, release));
    problem(fmt::format("{} is built for Slurm {}, so Slurm {} does not load it", line.plugin, release,
                        release_.value_or("")),
            rebuild());
  }

  void check_memlock(const SlurmConf& conf) {
    const auto limit = slurmd_memlock(conf);
    if (!limit) {
      return advise("slurmd's locked-memory limit was not checked", "run this as root on a compute node");
    }
    if (*limit >= least_memlock) return fine("slurmd's locked-memory limit is high enough");
    const std::string what = "slurmd's locked-memory limit is " + size_text(*limit);
    const std::string fix = "add to slurmd's systemd unit, under [Service]: LimitMEMLOCK=infinity";
    if (read_inventory("").value_or(Inventory{}).ports.empty())
      return advise(what + ", which matters only with RDMA", fix);
    problem(what, fix);
  }

  void check_auto_test() {
    if (config_.auto_test || !site_has_own_prolog()) return;
    advise(
        "a node on probation comes back untested, since a test would run the site's own prolog",
        fmt::format("set auto_test = true, once that prolog has this line before its own work: {}", prolog_guard_line));
  }

  void check_memory_of_ports() {
    const bool is_stateless = is_in_memory(state_root) || (access(state_root, F_OK) != 0 && is_in_memory("/var/lib"));
    if (!is_stateless || config_.expect || !config_.rails.empty()) return;
    advise("this node forgets its ports at each boot, so a card that is lost over a reboot drains nothing",
           "give it 'rails' and 'expect' in the settings; 'fabric-check survey' prints them");
  }

  void check_program(const std::string& setting, const std::string& path, const char* work, const char* loss) {
    if (path.empty()) return;
    const Result<> checked = check_site_program(path);
    if (checked) return fine(path + work);
    problem("the " + setting + " program is not run" + loss + ": " + checked.error(),
            "make it executable, and it and its folders root's alone to write");
  }

  void check_paths() {
    const auto before = problems();
    std::vector<std::string> paths{run_root,     applied_results,  state_root,
                                   kept_reports, own_executable(), installed_plugin()};
    // Root's own reading of the settings has checked this one.
    if (getuid() != 0) paths.push_back(config_path());
    for (const char* hook : {"prolog", "epilog", "health"}) paths.push_back(installed_hook(hook));
    for (const std::string& path : paths) {
      struct stat status {};
      if (stat(path.c_str(), &status) != 0 || (status.st_uid == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0))
        continue;
      problem("others than root can write " + path,
              fmt::format("run: chown root {0}; chmod go-w {0}", shell_word(path)));
    }
    const std::string metrics = config_.metrics_file.substr(0, config_.metrics_file.rfind('/'));
    if (!metrics.empty() && access(metrics.c_str(), F_OK) != 0) {
      problem("the directory of metrics_file is missing", "run: mkdir -p " + shell_word(metrics));
    }
    if (problems() == before) fine("only root can write its programs and directories");
  }

  std::string named_config_;  // Empty: the default.
  std::optional<std::string> release_ = installed_release();
  Config config_;
};

}  // namespace

Installation examine_login_node(const std::string& config_path) {
  return {.version = fmt::format("{} (Slurm {})", build_info::version, built_for_release()),
          .settings = settings_summary(config_path)};
}

Installation examine_this_node(const std::string& config_path) {
  Installation installation = examine_login_node(config_path);
  const SlurmConf conf = read_slurm_conf().value_or(SlurmConf{});
  utsname system{};
  uname(&system);
  installation.scripts = scripts_summary(conf);
  installation.plugin = plugin_summary(conf);
  installation.architecture = system.machine;
  installation.last_check = last_check_in(history_file(own_node_name()).read().value_or(History{}));
  installation.remarks = Doctor{config_path}.examine();
  return installation;
}

}  // namespace fabric_check
