#include "spank/placement.hpp"

#include <algorithm>
#include <bitset>

#include "core/model/text.hpp"

namespace fabric_check {
namespace {

using CpuSet = std::bitset<max_cpus>;

CpuSet parse_cpus(std::string_view list) {
  CpuSet cpus;
  for (const std::string_view range : split(list, ',')) {
    const int first = parse_integer<int>(range.substr(0, range.find('-'))).value_or(max_cpus);
    const int last = parse_integer<int>(range.substr(range.find('-') + 1)).value_or(0);
    for (int cpu = first; cpu <= std::min(last, max_cpus - 1); ++cpu) cpus.set(cpu);
  }
  return cpus;
}

}  // namespace

Placement place_task(const std::vector<Directive>& directives, const std::vector<int>& task_cpus, std::size_t task,
                     std::size_t tasks_on_node) {
  CpuSet own;
  for (const int cpu : task_cpus) own.set(cpu);
  CpuSet near_any;
  std::size_t most = 0;
  std::vector<const Directive*> nearest;
  for (const Directive& directive : directives) {
    if (directive.order != Order::near) continue;
    const CpuSet cpus = parse_cpus(directive.key);
    near_any |= cpus;
    const std::size_t shared = (cpus & own).count();
    if (shared > most) nearest.clear();
    most = std::max(most, shared);
    if (shared == most) nearest.push_back(&directive);
  }
  Placement placement{.needlessly_far = most == 0 && own.any() && own.count() * tasks_on_node <= near_any.count()};
  if (most == 0) return placement;
  for (const std::string_view line : split(nearest[task % nearest.size()]->value, '\n')) {
    placement.variables.emplace_back(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
  return placement;
}

}  // namespace fabric_check
