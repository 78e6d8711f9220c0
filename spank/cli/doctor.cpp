#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/model/memlock.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "spank/cli/slurm_conf_review.hpp"
#include "spank/cli/slurm_trials.hpp"
#include "spank/helper/installed_files.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_program.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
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

void print_remark(const Remark& remark) {
  const auto weight = static_cast<std::size_t>(remark.weight);
  const std::string label = fmt::format("{:8}", std::array{"ok", "advice", "problem"}.at(weight));
  const Colour colour = std::array{Colour::green, Colour::yellow, Colour::red}.at(weight);
  print_lines({painted(label, colour, terminal_style()) + printable(remark.text)});
  if (!remark.fix.empty()) print_lines({"        " + printable(remark.fix)});
}

class Doctor : Remarks {
 public:
  explicit Doctor(const Arguments& arguments) : arguments_(arguments) {}

  Exit examine() {
    check_configuration();
    check_helper();
    if (const auto conf = read_slurm_conf()) {
      check_plugin(*conf);
      const bool runs_health = review_slurm_conf(*conf, config_, release_.value_or(built_for_release()), *this);
      if (runs_health) check_health_environment(*conf, *this);
      if (release_ == built_for_release()) try_message(*conf, *this);
      check_memlock(*conf);
      if (runs_health) check_auto_test();
    } else {
      problem(conf.error(), "set SLURM_CONF to the path of slurm.conf");
    }
    check_paths();
    check_program("notify", config_.notify, " is told of changes", "");
    check_program("resume_check", config_.resume_check, " must pass before a resume", ", so no node is resumed");
    std::for_each(all.begin(), all.end(), print_remark);
    print_lines(
        {problems() == 0 ? "fabric-check: no problems" : fmt::format("fabric-check: {} problem(s)", problems())});
    return problems() == 0 ? Exit::usable : Exit::failed;
  }

 private:
  [[nodiscard]] std::ptrdiff_t problems() const {
    return std::count_if(all.begin(), all.end(),
                         [](const Remark& one) { return one.weight == Remark::Weight::problem; });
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
    const std::string wanted = "optional " + installed_plugin();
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
    advise("a node on probation comes back untested, since a test would run the site's own prolog",
           "if that passes for a job that does not exist, set: auto_test = true");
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

  const Arguments& arguments_;
  std::optional<std::string> release_ = installed_release();
  Config config_;
};

}  // namespace

Exit run_doctor(const Arguments& arguments) { return Doctor{arguments}.examine(); }

}  // namespace fabric_check
