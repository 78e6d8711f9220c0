// A port's RDMA MTU is not its peers'.
#include <fmt/format.h>

#include "core/checks/check.hpp"
#include "core/checks/links/port_norm.hpp"

namespace fabric_check {
namespace {

void judge_mtus(const JobNodes& job, Report& report) {
  // InfiniBand takes the MTU of each path, and older cards have a smaller one.
  const PortNorm mtus{job, &PortView::mtu,
                      traits_of(job.fabric).has_subnet_manager() ? Among::one_model : Among::all_models};
  for (const auto& [node, ranks] : job.nodes) {
    for (const PortView& port : node.ports) {
      const int usual = mtus.usual_for(node, port);
      if (usual == 0 || port.mtu == usual) continue;
      report.add({.port = port.label(),
                  .message = fmt::format("{} has an RDMA MTU of {}; its peers have {}", port.label(), port.mtu, usual),
                  .observed = std::to_string(port.mtu),
                  .expected = std::to_string(usual),
                  .remedy = "give all nodes and switch ports one MTU"},
                 ranks);
    }
  }
}

}  // namespace

constinit const Check checks::mtu_differs{.code = "mtu-differs", .on_nodes = judge_mtus};

}  // namespace fabric_check
