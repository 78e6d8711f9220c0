#include "spank/helper/site_prolog.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/helper/installed_files.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_script_bytes = 1 << 20;

bool calls_hook(std::string_view line, const std::string& hook) {
  return line.find("fabric-check/" + hook) < line.find('#');
}

// Such a line most likely runs all files of that folder, as DeepOps's prolog does.
bool names_folder_with_hook(std::string_view line, const std::string& hook) {
  return std::ranges::any_of(split(line.substr(0, line.find('#')), ' '), [&](std::string_view word) {
    if (!word.starts_with('/') || !word.ends_with(".d")) return false;
    return std::ranges::any_of(matching_paths(std::string{word} + "/*"),
                               [&](const std::string& path) { return real_path(path) == installed_hook(hook); });
  });
}

bool takes_no_time(std::string_view line) {
  line = trim(line);
  const std::string_view first_word = line.substr(0, line.find(' '));
  const bool only_sets = first_word.find('=') != std::string::npos && line.find_first_of("(`") == std::string::npos;
  return line.empty() || line.starts_with('#') || only_sets || first_word == "set" || first_word == "export" ||
         first_word == "[";
}

}  // namespace

bool leads_to_hook(const std::string& setting, const std::string& hook) {
  return std::ranges::any_of(matching_paths(setting), [&](const std::string& path) {
    const std::string script = read_file(path, max_script_bytes).value_or("");
    return real_path(path) == installed_hook(hook) ||
           std::ranges::any_of(split(script, '\n'), [&](std::string_view line) {
             return calls_hook(line, hook) || names_folder_with_hook(line, hook);
           });
  });
}

bool runs_hook(const SlurmConf& conf, const std::string& key, const std::string& hook) {
  const auto [first, end] = conf.settings.equal_range(key);
  return std::any_of(first, end, [&](const auto& line) { return leads_to_hook(line.second, hook); });
}

bool site_runs_our_prolog() { return runs_hook(read_slurm_conf().value_or(SlurmConf{}), "prolog", "prolog"); }

bool site_runs_our_epilog() {
  const SlurmConf conf = read_slurm_conf().value_or(SlurmConf{});
  if (runs_hook(conf, "epilog", "epilog")) return true;
  // A script may reach ours in a way that its text does not show.
  struct stat note {};
  struct stat settings {};
  return conf.settings.contains("epilog") && stat(epilog_note, &note) == 0 && stat(conf.path.c_str(), &settings) == 0 &&
         note.st_mtime > settings.st_mtime;
}

bool site_has_own_prolog() {
  const Result<SlurmConf> conf = read_slurm_conf();
  if (!conf) return true;
  const auto [first, end] = conf->settings.equal_range("prolog");
  return std::any_of(first, end, [](const auto& line) {
    const std::vector<std::string> scripts = matching_paths(line.second);
    // A login node need not have the nodes' scripts.
    return scripts.empty() || std::any_of(scripts.begin(), scripts.end(), [](const std::string& script) {
             return real_path(script) != installed_hook("prolog");
           });
  });
}

std::optional<std::string> script_before_our_prolog(const SlurmConf& conf) {
  const auto [first, end] = conf.settings.equal_range("prolog");
  for (auto setting = first; setting != end; ++setting) {
    // Slurm runs those of a pattern in reverse alphabetical order.
    const std::vector<std::string> paths = matching_paths(setting->second);
    if (paths.empty()) continue;
    if (real_path(paths.back()) == installed_hook("prolog")) break;
    const std::string script = read_file(paths.back(), max_script_bytes).value_or("");
    const std::vector<std::string_view> lines = split(script, '\n');
    const auto command = std::ranges::find_if(
        lines, [](std::string_view line) { return calls_hook(line, "prolog") || !takes_no_time(line); });
    if (command != lines.end() && calls_hook(*command, "prolog")) break;
    return paths.back();
  }
  return std::nullopt;
}

}  // namespace fabric_check
