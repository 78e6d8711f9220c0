#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "core/judge/memlock.hpp"
#include "core/model/text.hpp"
#include "core/observe/inventory_reader.hpp"
#include "core/system/process.hpp"
#include "spank/build_info.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds doctor_patience{10};

std::string real_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored).string();
}

std::string installed_path(const char* from_bin, const std::string& file) {
  return real_path(
      fmt::format("{}/{}/{}", std::filesystem::path{own_executable()}.parent_path().string(), from_bin, file));
}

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

class Doctor {
 public:
  explicit Doctor(const Arguments& arguments) : arguments_(arguments) {}

  Exit examine() {
    check_configuration();
    check_helper();
    if (const auto conf = read_slurm_conf()) {
      check_plugin(*conf);
      check_hooks(*conf);
      check_memlock(*conf);
    } else {
      problem(conf.error(), "set SLURM_CONF to the path of slurm.conf");
    }
    check_paths();
    print_lines({problems_ == 0 ? "fabric-check: no problems" : fmt::format("fabric-check: {} problem(s)", problems_)});
    return problems_ == 0 ? Exit::usable : Exit::failed;
  }

 private:
  static void say(const char* label, Colour colour, const std::string& text, const std::string& fix = "") {
    print_lines({painted(fmt::format("{:8}", label), colour, terminal_style()) + printable(text)});
    if (!fix.empty()) print_lines({"        " + printable(fix)});
  }
  static void fine(const std::string& text) { say("ok", Colour::green, text); }
  static void advise(const std::string& text, const std::string& fix) { say("advice", Colour::yellow, text, fix); }
  void problem(const std::string& text, const std::string& fix) {
    say("problem", Colour::red, text, fix);
    ++problems_;
  }

  [[nodiscard]] std::string config_path() const {
    return arguments_.config.empty() ? default_config_path : arguments_.config;
  }

  void check_configuration() {
    const auto config = site_config(arguments_.config, own_node_name());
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
    const std::string wanted = "optional " + installed_path(build_info::bin_to_plugin, "fabric_check.so");
    const std::vector<PluginLine> lines = find_plugin_lines(conf);
    if (lines.empty())
      return problem("the plugin is not listed", fmt::format("add to {}: {}", conf.plugstack_path(), wanted));
    const PluginLine& line = lines.front();
    const std::string change = fmt::format("in {}, make that line: {}", line.file, wanted);
    if (lines.size() > 1) problem("the plugin is listed more than once", "remove its line from " + lines.back().file);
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

  // Directly, through a pattern, or from a script of the site's.
  static bool runs_hook(const SlurmConf& conf, const std::string& key, const std::string& hook) {
    constexpr std::size_t max_script_bytes = 1 << 20;
    const auto [first, end] = conf.settings.equal_range(key);
    for (auto setting = first; setting != end; ++setting) {
      for (const std::string& path : matching_paths(setting->second)) {
        if (real_path(path) == installed_path(build_info::bin_to_hooks, hook)) return true;
        const std::string script = read_file(path, max_script_bytes).value_or("");
        for (const std::string_view line : split(script, '\n')) {
          if (line.find("fabric-check/" + hook) < line.find('#')) return true;
        }
      }
    }
    return false;
  }

  void check_hooks(const SlurmConf& conf) {
    const bool enabled = runs_hook(conf, "prolog", "prolog");
    const auto add = [&](const std::string& line) { return fmt::format("set in {}: {}", conf.path, line); };
    for (const auto& [key, hook] :
         {std::pair{"Prolog", "prolog"}, {"Epilog", "epilog"}, {"HealthCheckProgram", "health"}}) {
      const std::string path = installed_path(build_info::bin_to_hooks, hook);
      const std::string current = conf.value(lower_case(key));
      const std::string fix = current.empty() || matching_paths(current).empty()
                                  ? add(fmt::format("{}={}", key, path))
                                  : fmt::format("add to {}: {}", current, path);
      const bool runs = runs_hook(conf, lower_case(key), hook);
      if (runs && access(path.c_str(), X_OK) != 0) {
        problem(path + " cannot be run", "install it again, or run: chmod 755 " + shell_word(path));
      } else if (runs) {
        fine(fmt::format("{} runs the {} script", key, hook));
      } else if (enabled || current.find("fabric-check") != std::string::npos) {
        problem(fmt::format("{} does not run the {} script", key, hook), fix);
      } else {
        advise(fmt::format("{} does not run the {} script; only jobs with --fabric-check are checked", key, hook), fix);
      }
    }
    if (!enabled) return;
    check_prolog_flags(conf);
    if (runs_hook(conf, "healthcheckprogram", "health") &&
        parse_integer<int>(conf.value("healthcheckinterval")).value_or(0) == 0) {
      advise("the health script runs only when slurmd starts, so no node is resumed", add("HealthCheckInterval=60"));
    }
    for (const char* key : {"PrologEpilogTimeout", "PrologTimeout", "EpilogTimeout"}) {
      const int limit = parse_integer<int>(conf.value(lower_case(key))).value_or(0);
      if (limit == 0 || limit > config_.timeout.count() + 1) continue;
      problem(fmt::format("{} would drain a node whose check takes its whole {} s", key, config_.timeout.count()),
              add(fmt::format("{}={}", key, 2 * config_.timeout.count())));
    }
  }

  void check_prolog_flags(const SlurmConf& conf) {
    const auto has = [&](const char* flag) { return conf.has_word("prologflags", flag); };
    const bool together = has("Alloc") || has("Contain") || has("X11") || has("ForceRequeueOnFail") || has("RunInJob");
    std::vector<std::string> flags;
    const std::string current = conf.value("prologflags");
    for (const std::string_view flag : split(current, ',')) {
      if (lower_case(flag) != "nohold" && lower_case(flag) != "serial") flags.emplace_back(flag);
    }
    if (!together) flags.emplace_back("Alloc");
    if (!has("DeferBatch")) flags.emplace_back("DeferBatch");
    const std::string wanted = join(flags, ",");
    if (wanted == current) return fine("PrologFlags let the prologs check a whole job before it starts");
    problem("PrologFlags need Alloc and DeferBatch, without NoHold or Serial, to check a whole job before it starts",
            fmt::format("set in {}: PrologFlags={}", conf.path, wanted));
  }

  void check_memlock(const SlurmConf& conf) {
    const auto limit = slurmd_memlock(conf);
    if (!limit) {
      return advise("slurmd's locked-memory limit was not checked", "run this as root on a compute node");
    }
    const auto finding = judge_memlock(memlock_for_task(*limit, *limit, ""));
    if (!finding) return fine("slurmd's locked-memory limit is high enough");
    const std::string what = "slurmd's locked-memory limit is " + finding->observed;
    const std::string fix = "add to slurmd's systemd unit, under [Service]: LimitMEMLOCK=infinity";
    if (read_inventory("").value_or(Inventory{}).ports.empty())
      return advise(what + ", which matters only with RDMA", fix);
    problem(what, fix);
  }

  void check_paths() {
    const int before = problems_;
    std::vector<std::string> paths{run_root,         applied_results,
                                   state_root,       kept_reports,
                                   own_executable(), installed_path(build_info::bin_to_plugin, "fabric_check.so")};
    // Root's own reading of the settings has checked this one.
    if (getuid() != 0) paths.push_back(config_path());
    for (const char* hook : {"prolog", "epilog", "health"})
      paths.push_back(installed_path(build_info::bin_to_hooks, hook));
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
    if (problems_ == before) fine("only root can write its programs and directories");
  }

  const Arguments& arguments_;
  std::optional<std::string> release_ = installed_release();
  Config config_;
  int problems_ = 0;
};

}  // namespace

Exit run_doctor(const Arguments& arguments) { return Doctor{arguments}.examine(); }

}  // namespace fabric_check
