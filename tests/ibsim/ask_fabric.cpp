// What the product learns through libibmad on ibsim's one port, which has no real sysfs.
//   ask_fabric SM_LID          the subnet manager's GUID
//   ask_fabric neighbour       "GUID PORT NAME" of the switch port
//   ask_fabric cables          the findings on lines of "NODE RAIL GUID PORT NAME"
#include <iostream>

#include "core/base/text.hpp"
#include "core/decide/load/load_review.hpp"
#include "core/probe/subnet_manager.hpp"

namespace fabric_check {
namespace {

void review_cables() {
  Hosts hosts;
  Grouped<std::vector<PortDetail>> details;
  std::string node;
  for (PortDetail port; std::cin >> node >> port.rail >> port.far_end.guid >> port.far_end.port >> port.far_end.name;) {
    if (!contains(hosts, node)) {
      details.push_back({{}, RankSet::of(static_cast<int>(hosts.size()))});
      hosts.push_back(node);
    }
    port.label = "mlx5_" + std::to_string(port.rail) + ":1";
    details.back().value.push_back(port);
  }
  const LoadReview review = review_load(hosts, {}, details);
  std::cout << review.ports.size() << " ports\n";
  for (const auto& [finding, ranks] : review.findings)
    std::cout << fold_hosts(hosts_of(hosts, ranks)) << ": " << finding.message << '\n';
}

}  // namespace
}  // namespace fabric_check

int main(int argc, char** argv) {
  using namespace fabric_check;
  if (argc != 2) return 2;
  const std::string_view wanted = argv[1];
  const Port port{.device = "ibsim0", .state = PortState::active, .sm_lid = parse_integer<int>(wanted)};
  if (wanted == "cables") {
    review_cables();
  } else if (wanted != "neighbour") {
    std::cout << ask_manager_guid(port) << '\n';
  } else if (const auto neighbour = ask_neighbour(port)) {
    std::cout << neighbour->guid << ' ' << neighbour->port << ' ' << neighbour->name << '\n';
  }
}
