// The settings by which a library leaves the default path.
#pragma once

#include <string_view>

#include "core/stacks/frame/addressing.hpp"

namespace fabric_check {

// A name is empty where the library has no such setting.
struct PathVariables {
  std::string_view gid_index;
  std::string_view address_range;
  PkeyVariable partition;
  std::string_view traffic_class;
  std::string_view service_level;
};

inline constexpr PathVariables nccl_path{
    "NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_RANGE", {"NCCL_IB_PKEY", PkeySpelling::table_index}, "NCCL_IB_TC", "NCCL_IB_SL"};
inline constexpr PathVariables nvshmem_path{
    "NVSHMEM_IB_GID_INDEX", "NVSHMEM_IB_ADDR_RANGE", {}, "NVSHMEM_IB_TRAFFIC_CLASS", "NVSHMEM_IB_SL"};
inline constexpr PathVariables ucx_path{
    "UCX_IB_GID_INDEX", "", {"UCX_IB_PKEY", PkeySpelling::hex_15_bits}, "UCX_IB_TRAFFIC_CLASS", "UCX_IB_SL"};
inline constexpr PathVariables mvapich2_path{
    "MV2_DEFAULT_GID_INDEX", "", {"MV2_DEFAULT_PKEY"}, "", "MV2_DEFAULT_SERVICE_LEVEL"};
inline constexpr PathVariables mvapich_path{"MVP_DEFAULT_GID_INDEX", "", {"MVP_DEFAULT_PKEY"}};
inline constexpr PathVariables psm3_path{.partition = {"PSM3_PKEY"}};
inline constexpr PathVariables verbs_path{"FI_VERBS_GID_IDX"};

// Notes the library's path for the probe, or puts the library on the default one if its own was silent. `used` are the
// ports that it will use. Call it last, when no setting is left that could be seen to be wrong without a probe.
void correct_path(Correction& job, const PathVariables& names, const PortList& used);

// Whether any library has a setting of that sort.
bool names_path(const Environment& job, const LibrarySettings& files);

// As Port::address: the one that the first such setting chooses on this port, else the port's own.
int named_address(const Port& port, const Environment& job, const LibrarySettings& files);

}  // namespace fabric_check
