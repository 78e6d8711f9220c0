// A GPU has lost the card that shares its PCIe switch.
#include <fmt/format.h>

#include <set>

#include "core/checks/gpus/gpus.hpp"

namespace fabric_check {
namespace {

bool had_near_card(const PciDevice& gpu, const GpuPaths& paths) {
  return std::ranges::any_of(paths.lost_cards, [&](const std::string& address) {
    const auto card = paths.layout.cards.find(address);
    return card != paths.layout.cards.end() && share_switch(gpu, card->second);
  });
}

void judge_lone_gpus(const GpuPaths& paths, Report& report) {
  std::set<std::string> served;
  std::set<std::size_t> depths;
  for (const DirectPath& path : direct_paths(paths)) {
    served.insert(path.gpu_address);
    depths.insert(path.gpu.bridges.size());
  }
  // A card that has fallen off the bus leaves no trace, so compare with the other GPUs. If only half of the GPUs have a
  // card, the machine was built that way.
  const bool nearly_all_have_one = 4 * served.size() >= 3 * paths.layout.gpus.size();
  std::vector<std::string> lone;
  for (const auto& [address, gpu] : paths.layout.gpus) {
    if (!served.contains(address) &&
        (had_near_card(gpu, paths) || (nearly_all_have_one && depths.contains(gpu.bridges.size()))))
      lone.push_back(address);
  }
  if (lone.empty() || paths.used_ports.empty()) return;
  const std::string gpus = (lone.size() == 1 ? "GPU " : "GPUs ") + join(lone, ", ");
  report.add({.message = fmt::format(
                  "no working card is left on the PCIe switch of {}, so that traffic crosses the processor", gpus),
              .observed = "no card near " + gpus,
              .expected = "one on the same switch",
              .remedy = "look for a card that is down, has no driver or is missing from lspci"});
}

}  // namespace

constinit const Check checks::gpu_without_card{.code = "gpu-without-card", .on_gpus = judge_lone_gpus};

}  // namespace fabric_check
