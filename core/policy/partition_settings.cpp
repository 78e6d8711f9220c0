#include "core/policy/partition_settings.hpp"

#include <algorithm>

#include "core/decide/site_policy.hpp"

namespace fabric_check {
namespace {

// `Mode` is declared from the strictest to the mildest, so the minimum is the strictest mode.
Config merged_settings(const Config& config, const std::vector<std::string>& partitions, bool strict) {
  Config merged = config.in_partition(partitions.empty() ? "" : partitions.front());
  std::vector<Policy> policies{merged.policy};
  for (const std::string& name : partitions) {
    const Config own = config.in_partition(name);
    merged.mode = strict ? std::min(merged.mode, own.mode) : std::max(merged.mode, own.mode);
    policies.push_back(own.policy);
  }
  merged.policy = strict ? strictest(policies) : mildest(policies);
  return merged;
}

}  // namespace

Config mildest_settings(const Config& config, const std::vector<std::string>& partitions) {
  return merged_settings(config, partitions, false);
}

Config strictest_settings(const Config& config, const std::vector<std::string>& partitions) {
  return merged_settings(config, partitions, true);
}

std::vector<std::string> all_partitions(const Config& config) {
  std::vector<std::string> names{""};
  for (const auto& [name, settings] : config.partitions) names.push_back(name);
  return names;
}

}  // namespace fabric_check
