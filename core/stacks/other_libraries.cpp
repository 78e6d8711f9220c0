// Mooncake, SHARP, HCOLL and whatever else has variables of its own. Their syntax is not known, so none is changed.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

bool is_for_other_library(std::string_view name) {
  // Mooncake's is in the list, so that a step that has it is always looked at.
  if (name == "MC_GID_INDEX") return true;
  return !is_transport_variable(name) && !name.starts_with("FABRIC_CHECK_") && !name.starts_with("SLURM_") &&
         !name.starts_with("_") && !name.starts_with("BASH_FUNC_");
}

// To rule a bad device out is right, and a path or a command merely has its name in it.
bool may_choose_devices(std::string_view name, std::string_view value) {
  const std::string lower = lower_case(name);
  const auto is_in_name = [&](const char* word) { return lower.find(word) != std::string::npos; };
  return !value.starts_with('^') && !value.starts_with('/') &&
         std::ranges::none_of(std::array{"exclude", "ignore", "black", "block", "deny", "skip"}, is_in_name);
}

void warn_of_devices(Correction& job, const std::string& name, const std::string& value) {
  if (!may_choose_devices(name, value)) return;
  const PortList bad = ports_where(job.active_ports(), [&](const Port& port) {
    const bool is_its_first = &port == job.find_port(port.device) && value.find(port.device + ":") == std::string::npos;
    return !job.works(&port) && (mentions(value, port.label()) || (is_its_first && mentions(value, port.device)));
  });
  // Its value may hold anything else too, and so is not shown.
  if (!labels_of(bad).empty())
    job.warn(printable(name), fmt::format("names {}, which the job cannot use", join(labels_of(bad), ", ")),
             "take that out of it");
}

void warn_of_gid(Correction& job, const std::string& name, const std::string& value) {
  const auto index = parse_integer<int>(trim(value));
  if ((!name.ends_with("GID_INDEX") && !name.ends_with("GID_IDX")) || index.value_or(0) <= 0) return;
  const PortList& ports = job.good_ports();
  if (!traits_of(job.selection().fabric).has_gid_kinds || has_gid_at(ports, index.value_or(0))) return;
  const Gid* verified = gid_for(*ports.front(), job.selection().gid_kind);
  job.warn(job.setting(name), "names an empty GID slot",
           verified == nullptr ? "remove it" : fmt::format("remove it, or set it to {}", verified->index));
}

}  // namespace

void warn_of_other_variables(Correction& job) {
  if (job.on_tcp()) return;
  for (const auto& [name, value] : job.environment()) {
    if (!is_for_other_library(name)) continue;
    warn_of_devices(job, name, value);
    warn_of_gid(job, name, value);
  }
}

}  // namespace fabric_check
