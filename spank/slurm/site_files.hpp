// slurm.conf and plugstack.conf, read as text, which works whatever release of Slurm is installed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/system/files.hpp"

namespace fabric_check {

struct SlurmConf {
  std::string path;
  std::multimap<std::string, std::string> settings;  // By key in lower case.

  // Empty if it is not set.
  [[nodiscard]] std::string value(const std::string& key) const;
  // Whether a comma-separated value has this word, in any case.
  [[nodiscard]] bool has_word(const std::string& key, std::string_view word) const;
  [[nodiscard]] std::string plugstack_path() const;
};

// How to name one of Slurm's files to somebody who is to edit it. A configless node has only a copy.
std::string place_to_edit(const std::string& path);

// Where it is looked for without SLURM_CONF.
std::vector<std::string> usual_slurm_conf_places();
Result<SlurmConf> read_slurm_conf();

// This node's slurmd, if it has one.
std::optional<pid_t> slurmd_process(const SlurmConf& conf);

// The hard locked-memory limit of this node's slurmd, if it is running and the caller may look.
std::optional<std::uint64_t> slurmd_memlock(const SlurmConf& conf);

struct PluginLine {
  std::string file;
  bool required = false;
  std::string plugin;
  std::vector<std::string> arguments;
};

// The lines that name fabric_check.so.
std::vector<PluginLine> find_plugin_lines(const SlurmConf& conf);

std::vector<std::string> matching_paths(const std::string& pattern);

}  // namespace fabric_check
