#include "core/policy/drains/weights.hpp"

#include <set>

namespace fabric_check {
namespace {

constexpr std::uint32_t weights_of_a_cause = 100'000'000;
// Behind a larger switch the Weights are left alone: few jobs could avoid the switch, and each node would cost a call.
constexpr std::size_t most_nodes_behind_switch = 64;

// Calls the controller only if the Weight changes.
Result<> set_last(const PoolNode& node, bool goes_last, LastFor why, Controller& controller) {
  const std::uint32_t weight = weight_if(goes_last, why, node.weight);
  return weight == node.weight ? Result<>{} : controller.set_node_weight(node.name, weight);
}

}  // namespace

std::optional<LastFor> why_last(std::uint32_t weight) {
  const auto why = static_cast<LastFor>(weight - weight % weights_of_a_cause);
  return why == LastFor::its_switch || why == LastFor::own_fault ? std::optional{why} : std::nullopt;
}

std::uint32_t site_weight(std::uint32_t weight) { return why_last(weight) ? weight % weights_of_a_cause : weight; }

std::uint32_t weight_if(bool goes_last, LastFor why, std::uint32_t weight) {
  const std::uint32_t sites = site_weight(weight);
  if (!goes_last) return why_last(weight) == why ? sites : weight;
  return sites < weights_of_a_cause ? std::max(weight, sites + static_cast<std::uint32_t>(why)) : weight;
}

Result<> set_last_for_switch(const std::string& nodes, bool goes_last, Controller& controller) {
  const Hosts behind = expand_hosts(nodes).value_or(Hosts{});
  if (behind.size() > most_nodes_behind_switch) return {};
  const std::set<std::string> names{behind.begin(), behind.end()};
  return controller.load_pool().and_then([&](const std::vector<PoolNode>& pool) -> Result<> {
    for (const PoolNode& node : pool) {
      if (!names.contains(node.name)) continue;
      if (Result<> set = set_last(node, goes_last, LastFor::its_switch, controller); !set) return set;
    }
    return {};
  });
}

}  // namespace fabric_check
