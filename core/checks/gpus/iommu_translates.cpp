// The IOMMU stands between a card and the GPU that is on its PCIe switch.
#include <fmt/format.h>

#include <set>

#include "core/checks/gpus/gpus.hpp"

namespace fabric_check {
namespace {

void judge_iommu(const GpuPaths& paths, Report& report) {
  std::set<std::string> named;
  for (const DirectPath& path : direct_paths(paths)) {
    // With ATS the card has translated its addresses already, and the switch can pass them on.
    if (!path.card.is_translated || path.card.has_ats.value_or(true) || !named.insert(path.port.label()).second)
      continue;
    report.add({.port = path.port.label(),
                .message = fmt::format("the IOMMU translates the addresses of {}, so it has no direct way to its GPU",
                                       path.port.label()),
                .observed = "translation",
                .expected = "passthrough",
                .remedy = "boot with iommu=pt, or iommu.passthrough=1 on Arm"});
  }
}

}  // namespace

constinit const Check checks::iommu_translates{.code = "iommu-translates", .on_gpus = judge_iommu};

}  // namespace fabric_check
