#include "core/policy/jobs/replacements.hpp"

#include <set>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t least_spares_looked_up = 16;

// The partition's nodes that the job does not have, exclude or shun, the nearest first. Neighbours in the partition's
// list are the most likely to be identical.
Hosts nearest_spares(const Hosts& partition, const JobRecord& job, const Hosts& shunned, const Hosts& leaving) {
  std::set<std::string> taken{job.allocated.begin(), job.allocated.end()};
  taken.insert(job.queued.excluded.begin(), job.queued.excluded.end());
  taken.insert(shunned.begin(), shunned.end());
  const int size = static_cast<int>(partition.size());
  const int middle = rank_of(partition, leaving.front()).value_or(0);
  Hosts spares;
  for (int distance = 1; distance < size; ++distance) {
    for (const int place : {middle + distance, middle - distance}) {
      if (place < 0 || place >= size || taken.contains(partition[place])) continue;
      spares.push_back(partition[place]);
      if (spares.size() == std::max(least_spares_looked_up, 2 * leaving.size())) return spares;
    }
  }
  return spares;
}

bool could_take_a_job(const PoolNode& node) {
  const auto is_unfit = [](const Mark& mark) { return mark.kind == marks::faulty; };
  return node.in_service() && !node.absent && !node.condemned && !node.reserved &&
         std::ranges::none_of(node.marks(), is_unfit);
}

}  // namespace

// When in doubt, report no replacements. Missing a replacement only loses an exclusion, but counting a false one could
// leave the job with no nodes to run on.
Replacements find_replacements(Controller& controller, const JobRecord& job, const Hosts& shunned, std::size_t most) {
  Hosts leaving = shunned;
  std::erase_if(leaving, [&](const std::string& node) { return !contains(job.allocated, node); });
  Replacements found{.in_service = leaving};
  if (leaving.empty() || leaving.size() > most) return found;

  std::multiset<std::string> wanted_kinds;
  for (const std::string& name : leaving) {
    const Result<PoolNode> node = controller.load_node(name);
    if (!node) return found;
    if (!node->in_service()) std::erase(found.in_service, name);
    wanted_kinds.insert(node->kind);
  }
  const auto is_required = [&](const std::string& node) { return contains(job.queued.required, node); };
  if (job.in_reservation || std::ranges::any_of(shunned, is_required)) return found;

  const Hosts partition = controller.partitions(job.partition).value_or(std::map<std::string, Hosts>{})[job.partition];
  std::multiset<std::string> busy_kinds;
  for (const std::string& name : nearest_spares(partition, job, shunned, leaving)) {
    const Result<PoolNode> spare = controller.load_node(name);
    if (!spare || !could_take_a_job(*spare)) continue;
    if (spare->busy) {
      busy_kinds.insert(spare->kind);
    } else if (wanted_kinds.extract(spare->kind)) {
      found.idle.push_back(name);
    }
    if (wanted_kinds.empty()) break;
  }
  found.suffice = std::ranges::includes(busy_kinds, wanted_kinds);
  return found;
}

}  // namespace fabric_check
