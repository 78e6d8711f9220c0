// A PCIe switch sends the traffic between a GPU and its card through the processor, which is slow or hangs.
#include <fmt/format.h>

#include <set>
#include <span>

#include "core/checks/gpus/gpus.hpp"

namespace fabric_check {
namespace {

// A bridge redirects what enters it from below, so only those between each device and the common switch count.
std::vector<std::string> redirecting_bridges(const DirectPath& path, const GpuLayout& layout) {
  std::vector<std::string> found;
  for (const PciDevice* device : {&path.card, &path.gpu}) {
    for (const std::string& bridge : std::span{device->bridges}.subspan(shared_bridges(path.gpu, path.card))) {
      const Acs acs = layout.acs.contains(bridge) ? layout.acs.at(bridge) : Acs::passes;
      if (acs == Acs::redirects || (acs == Acs::redirects_untranslated && !path.card.has_ats.value_or(true)))
        found.push_back(bridge);
    }
  }
  return found;
}

void judge_acs(const GpuPaths& paths, Report& report) {
  std::set<std::string> named;
  for (const DirectPath& path : direct_paths(paths)) {
    const std::string bridges = join(redirecting_bridges(path, paths.layout), ", ");
    if (bridges.empty() || !named.insert(path.port.label()).second) continue;
    report.add({.port = path.port.label(),
                .message = fmt::format("traffic between {} and GPU {} is sent round by the processor: ACS is on at {}",
                                       path.port.label(), path.gpu_address, bridges),
                .observed = "ACS redirection",
                .expected = "a direct way to the GPU",
                .remedy = "turn ACS off in the BIOS, or with 'setpci -s BRIDGE ECAP_ACS+6.w=0' at each boot"});
  }
}

}  // namespace

constinit const Check checks::acs_redirects{.code = "acs-redirects", .on_gpus = judge_acs};

}  // namespace fabric_check
