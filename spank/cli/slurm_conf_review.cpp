#include "spank/cli/slurm_conf_review.hpp"

#include <fmt/core.h>

#include "core/base/text.hpp"
#include "core/report/text.hpp"
#include "spank/helper/installed_files.hpp"
#include "spank/helper/site_prolog.hpp"

namespace fabric_check {
namespace {

class ConfReview {
 public:
  ConfReview(const SlurmConf& conf, const Config& config, const std::string& release, Remarks& remarks)
      : conf_(conf), config_(config), release_(release), remarks_(remarks) {}

  bool run() {
    const bool prolog = is_listed("Prolog", "prolog");
    review_hook("Prolog", "prolog", prolog);
    review_hook("Epilog", "epilog", prolog);
    const bool health = review_hook("HealthCheckProgram", "health", prolog);
    if (health) review_health_check();
    if (!prolog) return health;
    review_prolog_flags();
    review_time_limits();
    review_prolog_order();
    if (!value("SuspendProgram").empty()) review_power_saving();
    return health;
  }

 private:
  [[nodiscard]] std::string value(const std::string& key) const { return conf_.value(lower_case(key)); }
  [[nodiscard]] bool has(const std::string& key, const char* word) const {
    return conf_.has_word(lower_case(key), word);
  }
  [[nodiscard]] std::string set(const std::string& key, const std::string& wanted) const {
    return fmt::format("set in {}: {}={}", place_to_edit(conf_.path), key, wanted);
  }
  [[nodiscard]] std::string with_word(const std::string& key, const std::string& word) const {
    return set(key, value(key).empty() ? word : value(key) + "," + word);
  }
  [[nodiscard]] std::vector<std::string> words_but(const std::string& key,
                                                   const std::vector<std::string>& unwanted) const {
    std::vector<std::string> words;
    const std::string current = value(key);
    for (const std::string_view word : split(current, ',')) {
      if (!contains(unwanted, lower_case(word))) words.emplace_back(word);
    }
    return words;
  }

  [[nodiscard]] bool is_listed(const std::string& key, const std::string& hook) const {
    return runs_hook(conf_, lower_case(key), hook);
  }

  [[nodiscard]] std::optional<std::string> unrunnable_script(const std::string& key) const {
    for (const std::string& script : matching_paths(value(key))) {
      if (access(script.c_str(), X_OK) != 0) return script;
    }
    return std::nullopt;
  }

  // Gives whether Slurm runs it.
  bool review_hook(const std::string& key, const std::string& hook, bool needed) {
    const std::string path = installed_hook(hook);
    const std::string current = value(key);
    const std::string fix =
        matching_paths(current).empty() ? set(key, path) : fmt::format("add to {}: {}", current, path);
    const bool only_last_counts = hook == "health" || release_ < "24.05";
    if (!is_listed(key, hook)) {
      const std::string missing = fmt::format("{} does not run the {} script", key, hook);
      if (needed || current.find("fabric-check") != std::string::npos) {
        remarks_.problem(missing, fix);
      } else {
        remarks_.advise(missing + "; only jobs with --fabric-check are checked", fix);
      }
    } else if (only_last_counts && !leads_to_hook(current, hook)) {
      remarks_.problem(fmt::format("only the last {} line counts, and it does not run the {} script", key, hook), fix);
    } else if (access(path.c_str(), X_OK) != 0) {
      remarks_.problem(path + " cannot be run", "install it again, or run: chmod 755 " + shell_word(path));
    } else if (const std::optional<std::string> script = unrunnable_script(key)) {
      remarks_.problem(*script + " cannot be run", "run: chmod 755 " + shell_word(*script));
    } else {
      remarks_.fine(fmt::format("{} runs the {} script", key, hook));
      if (only_last_counts) review_overridden_lines(key, hook);
      return true;
    }
    return false;
  }

  // Adding our line to a site's own would switch that one off, with no warning.
  void review_overridden_lines(const std::string& key, const std::string& hook) {
    const auto [first, end] = conf_.settings.equal_range(lower_case(key));
    for (auto setting = first; setting != end; ++setting) {
      if (leads_to_hook(setting->second, hook)) continue;
      remarks_.problem(fmt::format("only the last {} line counts, so {} does not run", key, setting->second),
                       fmt::format("keep one {} line, for a script that runs both", key));
    }
  }

  void review_health_check() {
    if (parse_integer<int>(value("HealthCheckInterval")).value_or(0) == 0) {
      remarks_.advise("the health script never runs, so no node is resumed and no exclusion is lifted",
                      set("HealthCheckInterval", "60"));
    }
    const std::string key = "HealthCheckNodeState";
    if (words_but(key, {"cycle"}).empty() || has(key, "ANY")) return;
    if (has(key, "IDLE")) {
      return remarks_.advise(
          "the health script does not run on a node that went down for its repair, so that is not resumed",
          set(key, has(key, "CYCLE") ? "ANY,CYCLE" : "ANY"));
    }
    std::vector<std::string> states = words_but(key, {"nondrained_idle", "start_only", "reboot_only"});
    states.emplace_back("IDLE");
    remarks_.problem("the health script does not run on a drained node, so none is resumed",
                     set(key, join(states, ",")));
  }

  void review_prolog_flags() {
    const auto has_flag = [&](const char* flag) { return has("PrologFlags", flag); };
    const auto imply_alloc = {"Alloc", "Contain", "X11", "ForceRequeueOnFail", "RunInJob"};
    // The plugin stops a refused script that starts before the controller has ended its job, and under Serial holds it
    // back until the check is over.
    const bool has_plugin = !find_plugin_lines(conf_).empty();
    std::vector<std::string> flags = words_but("PrologFlags", {"nohold", has_plugin ? "" : "serial"});
    if (std::none_of(imply_alloc.begin(), imply_alloc.end(), has_flag)) flags.emplace_back("Alloc");
    if (!has_plugin && !has_flag("DeferBatch")) flags.emplace_back("DeferBatch");
    const std::string wanted = join(flags, ",");
    if (wanted == value("PrologFlags") && has_plugin && has_flag("DeferBatch") && release_ < "26.11") {
      return remarks_.advise(
          "with DeferBatch, a controller that restarts during a prolog never starts that job's script",
          set("PrologFlags", join(words_but("PrologFlags", {"deferbatch"}), ",")));
    }
    if (wanted == value("PrologFlags")) {
      return remarks_.fine("PrologFlags let the prologs check a whole job before it starts");
    }
    remarks_.problem(fmt::format("PrologFlags need Alloc{}, to check a whole job before it starts",
                                 has_plugin ? ", without NoHold" : " and DeferBatch, without NoHold or Serial"),
                     set("PrologFlags", wanted));
  }

  void review_time_limits() {
    const auto timeout = config_.timeout.count();
    for (const char* key : {"PrologEpilogTimeout", "PrologTimeout", "EpilogTimeout"}) {
      const int limit = parse_integer<int>(value(key)).value_or(0);
      if (limit == 0 || limit > timeout + 1) continue;
      remarks_.problem(fmt::format("{} would drain a node whose check takes its whole {} s", key, timeout),
                       set(key, std::to_string(2 * timeout)));
    }
    // Slurm allows this much more, if the node registers during a prolog.
    constexpr int batch_start_grace = 10;
    if (parse_integer<int>(value("BatchStartTimeout")).value_or(10) + batch_start_grace < timeout) {
      remarks_.advise(fmt::format("a batch job whose check takes its whole {} s may be taken for missing", timeout),
                      set("BatchStartTimeout", std::to_string(timeout)));
    }
  }

  void review_prolog_order() {
    const std::optional<std::string> earlier = script_before_our_prolog(conf_);
    if (!earlier || (release_ < "24.05" && conf_.settings.count("prolog") > 1)) return;
    remarks_.advise(
        fmt::format("{} runs before the check, so a node on which it is slow keeps the others waiting", *earlier),
        "run fabric-check's prolog first: from the first line of a wrapper, or as zz-fabric-check in a pattern");
  }

  void review_power_saving() {
    if (!has("SchedulerParameters", "sbatch_wait_nodes")) {
      remarks_.problem("a batch job waits only for its first node to wake, so its prologs may miss each other",
                       with_word("SchedulerParameters", "sbatch_wait_nodes"));
    }
    if (has("SuspendExcStates", "DRAIN")) return;
    const std::string keep_awake = with_word("SuspendExcStates", "DRAIN");
    const bool can_keep_awake = release_ >= "23.02";
    // A cloud site may want just that, since the node that wakes is another machine.
    if (has("SlurmctldParameters", "idle_on_node_suspend")) {
      const std::string others = join(words_but("SlurmctldParameters", {"idle_on_node_suspend"}), ",");
      return remarks_.advise("idle_on_node_suspend lifts a drain when the node is suspended",
                             can_keep_awake ? keep_awake : set("SlurmctldParameters", others));
    }
    remarks_.advise("a drained node is suspended, and then has no health check to resume it",
                    can_keep_awake ? keep_awake : "after a repair, run: fabric-check resume NODE");
  }

  const SlurmConf& conf_;
  const Config& config_;
  const std::string& release_;
  Remarks& remarks_;
};

}  // namespace

bool review_slurm_conf(const SlurmConf& conf, const Config& config, const std::string& release, Remarks& remarks) {
  return ConfReview{conf, config, release, remarks}.run();
}

}  // namespace fabric_check
