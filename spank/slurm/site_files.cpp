#include "spank/slurm/site_files.hpp"

#include <glob.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_conf_bytes = 16 << 20;
constexpr int max_include_depth = 5;

using Words = std::vector<std::string>;

std::string beside(const std::string& file, const std::string& path) {
  return path.starts_with('/') ? path : file.substr(0, file.rfind('/') + 1) + path;
}

std::string with_name(std::string path, const char* pattern, const std::string& name) {
  const std::size_t place = path.find(pattern);
  return place == std::string::npos ? path : path.replace(place, std::strlen(pattern), name);
}

// The lines without their comments. A backslash at the end of a line joins the next line to it.
std::vector<std::string> whole_lines(const std::string& text) {
  std::vector<std::string> lines{""};
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) {
    line.resize(std::min(line.size(), line.find('#')));
    const bool continues = trim(line).ends_with('\\');
    lines.back() += continues ? line.substr(0, line.rfind('\\')) : line;
    if (!continues) lines.emplace_back();
  }
  return lines;
}

// Both files have comments, and lines that include other files. `conf` may be the one that is being read.
void for_each_line(const SlurmConf& conf, const std::string& file, const auto& visit, int depth = 0) {
  for (const std::string& line : whole_lines(read_file(file, max_conf_bytes).value_or(""))) {
    std::istringstream stream{line};
    Words words;
    for (std::string word; stream >> word;) words.push_back(word);
    if (words.size() == 2 && lower_case(words[0]) == "include" && depth < max_include_depth) {
      const std::string included = with_name(words[1], "%c", lower_case(conf.value("clustername")));
      for (const std::string& path : matching_paths(beside(file, included)))
        for_each_line(conf, path, visit, depth + 1);
    } else if (!words.empty()) {
      visit(file, words);
    }
  }
}

// Slurm allows spaces around a setting's equals sign.
Words joined_at_equals(const Words& words) {
  Words joined;
  for (const std::string& word : words) {
    const bool lacks_value = !joined.empty() && joined.back().ends_with('=') && word.find('=') == std::string::npos;
    if (lacks_value || (!joined.empty() && word.starts_with('='))) {
      joined.back() += word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

}  // namespace

std::string SlurmConf::value(const std::string& key) const {
  const auto [first, end] = settings.equal_range(key);
  return first == end ? "" : std::prev(end)->second;
}

bool SlurmConf::has_word(const std::string& key, std::string_view word) const {
  const std::string words = lower_case(value(key));
  return contains(split(words, ','), lower_case(word));
}

std::string SlurmConf::plugstack_path() const {
  const std::string named = value("plugstackconfig");
  return beside(path, named.empty() ? "plugstack.conf" : named);
}

std::string place_to_edit(const std::string& path) {
  const bool is_copy = path.starts_with("/run/slurm/conf/") || path.find("/conf-cache/") != std::string::npos;
  return is_copy ? "the controller's " + path.substr(path.rfind('/') + 1) : path;
}

std::vector<std::string> usual_slurm_conf_places() {
  return {"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/usr/local/etc/slurm.conf", "/etc/slurm.conf"};
}

Result<SlurmConf> read_slurm_conf() {
  const char* named = std::getenv("SLURM_CONF");
  const Words places = named != nullptr ? Words{named} : usual_slurm_conf_places();
  for (const std::string& path : places) {
    if (access(path.c_str(), R_OK) != 0) continue;
    SlurmConf conf{path};
    for_each_line(conf, path, [&](const std::string& /*file*/, const Words& words) {
      for (std::string word : joined_at_equals(words)) {
        std::erase(word, '"');
        const std::size_t equals = word.find('=');
        if (equals == std::string::npos) continue;
        const std::string key = lower_case(word.substr(0, equals));
        const std::string value = word.substr(equals + 1);
        const bool is_script = (key == "prolog" || key == "epilog") && !value.empty();
        conf.settings.emplace(key, is_script ? beside(path, value) : value);
      }
    });
    return conf;
  }
  return tl::unexpected("cannot read " + places.front());
}

std::optional<pid_t> slurmd_process(const SlurmConf& conf) {
  utsname system{};
  uname(&system);
  const std::string host{system.nodename, std::strcspn(system.nodename, ".")};
  const char* node = std::getenv("SLURMD_NODENAME");
  const std::string file =
      with_name(with_name(conf.value("slurmdpidfile"), "%h", host), "%n", node == nullptr ? host : node);
  const std::string text = read_file(file.empty() ? "/var/run/slurmd.pid" : file, 64).value_or("");
  return parse_integer<pid_t>(trim(text));
}

std::optional<std::uint64_t> slurmd_memlock(const SlurmConf& conf) {
  const auto pid = slurmd_process(conf);
  rlimit limit{};
  if (!pid || prlimit(*pid, RLIMIT_MEMLOCK, nullptr, &limit) != 0) return std::nullopt;
  return limit.rlim_max;
}

std::vector<PluginLine> find_plugin_lines(const SlurmConf& conf) {
  std::vector<PluginLine> lines;
  for_each_line(conf, conf.plugstack_path(), [&](const std::string& file, const Words& words) {
    if (words.size() < 2 || !words[1].ends_with("fabric_check.so")) return;
    lines.push_back({file, words[0] == "required", words[1], {words.begin() + 2, words.end()}});
  });
  return lines;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  const Owned<glob_t, globfree> owner{&found};
  if (glob(pattern.c_str(), 0, nullptr, &found) != 0) return {};
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

}  // namespace fabric_check
