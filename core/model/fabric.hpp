// The kinds of fabric, and all that differs between them.
#pragma once

#include <array>
#include <cstddef>

namespace fabric_check {

// In rising order of preference between equally fast kinds.
enum class Fabric { tcp, iwarp, roce, opa, ib, efa, cxi };

enum class ProbedBy { sockets, verbs, rdma_cm, libfabric };

enum class FindsPeers {
  by_lid,     // A subnet manager hands out LIDs and partitions.
  by_ip,      // The port is an Ethernet interface, and the kernel resolves addresses.
  by_device,  // The card finds its peers by itself.
};

struct FabricTraits {
  const char* name = "";  // Also the name of the libfabric provider, if the probe uses libfabric.
  ProbedBy probed_by = ProbedBy::verbs;
  FindsPeers finds_peers = FindsPeers::by_ip;
  bool routes_by_gid = false;
  bool has_gid_kinds = false;         // Two ports can talk only through GIDs of one kind.
  bool has_special_queues = true;     // Queue pairs 0 and 1 are for management.
  bool signals_completions = true;    // If false, completions must be polled for.
  bool has_connected_queues = false;  // Connected queues can be set up without rdma_cm. Measuring needs them.
  bool carries_verbs_jobs = false;    // Libraries use the fabric through plain verbs.
  bool carries_gpu_verbs = false;     // NCCL uses verbs on it, and needs a peer-memory module or DMA-BUF for GPUDirect.
  // False if the card uses extended speeds, which the standard register does not show.
  bool shows_true_pcie_speed = true;
  bool opens_outside_jobs = true;  // If false, an endpoint may need a module's library, or what Slurm gives a step.
  bool needs_equal_rails = false;  // Its libraries fail between nodes with different numbers of devices.
  const char* device_variable = nullptr;  // The variable that lists devices for the fabric's own libfabric provider.
  const char* path_parts = "cable and its switch port";  // "check its ..."

  [[nodiscard]] constexpr bool has_subnet_manager() const { return finds_peers == FindsPeers::by_lid; }
  [[nodiscard]] constexpr bool is_on_ip() const { return finds_peers == FindsPeers::by_ip; }
};

// In the order of Fabric.
inline constexpr std::array fabric_traits{
    FabricTraits{.name = "tcp", .probed_by = ProbedBy::sockets},
    FabricTraits{.name = "iwarp", .probed_by = ProbedBy::rdma_cm, .carries_verbs_jobs = true},
    FabricTraits{.name = "roce",
                 .routes_by_gid = true,
                 .has_gid_kinds = true,
                 .has_connected_queues = true,
                 .carries_verbs_jobs = true,
                 .carries_gpu_verbs = true,
                 .path_parts = "cable, its switch port and any filter on UDP 4791"},
    FabricTraits{.name = "opa", .finds_peers = FindsPeers::by_lid, .has_connected_queues = true},
    FabricTraits{.name = "ib",
                 .finds_peers = FindsPeers::by_lid,
                 .has_connected_queues = true,
                 .carries_verbs_jobs = true,
                 .carries_gpu_verbs = true},
    FabricTraits{.name = "efa",
                 .finds_peers = FindsPeers::by_device,
                 .routes_by_gid = true,
                 .has_special_queues = false,
                 .signals_completions = false,
                 .needs_equal_rails = true,
                 .device_variable = "FI_EFA_IFACE",
                 .path_parts = "security group, which must allow all traffic to and from itself"},
    FabricTraits{.name = "cxi",
                 .probed_by = ProbedBy::libfabric,
                 .finds_peers = FindsPeers::by_device,
                 .shows_true_pcie_speed = false,
                 .opens_outside_jobs = false,
                 .needs_equal_rails = true,
                 .device_variable = "FI_CXI_DEVICE_NAME"},
};

constexpr const FabricTraits& traits_of(Fabric fabric) { return fabric_traits.at(static_cast<std::size_t>(fabric)); }

constexpr auto names_of(Fabric /*tag*/) {
  std::array<const char*, fabric_traits.size()> names{};
  for (std::size_t i = 0; i < names.size(); ++i) names.at(i) = fabric_traits.at(i).name;
  return names;
}

// All but TCP.
inline constexpr auto rdma_fabrics = [] {
  std::array<Fabric, fabric_traits.size() - 1> kinds{};
  for (std::size_t i = 0; i < kinds.size(); ++i) kinds.at(i) = static_cast<Fabric>(i + 1);
  return kinds;
}();

}  // namespace fabric_check
