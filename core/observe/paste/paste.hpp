// Ports from the output of ibstat, ibstatus, ibv_devinfo, rdma link and the like, as people paste it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/system/files.hpp"
#include "core/model/inventory.hpp"

namespace fabric_check {

constexpr std::size_t max_paste_bytes = std::size_t{1} << 20;

// How the error for a text with no listing begins.
inline constexpr std::string_view no_ports_error = "no ports found";
inline constexpr std::string_view expected_listings =
    "the output of rdma link, ibdev2netdev or show_gids, or of ibstat, ibv_devinfo or ibstatus from the line "
    "that names a device (\"CA 'mlx5_0'\", \"hca_id: mlx5_0\" or \"Infiniband device 'mlx5_0' port 1 status:\") "
    "to its ports' states";

struct PastedMachine {
  std::string name;     // What pdsh or `srun -l` put before its lines; else empty.
  Inventory inventory;  // Ports only, in the order of the text. What is shown twice is merged, and the later wins.
  std::vector<std::string> remarks;  // On ports whose link layer or state is not shown.
};

// One or more machines. They are told apart by the prefixes of their lines, by the shell's prompts, by headings, by two
// GUIDs for one device name, or by a port that a table has twice.
Result<std::vector<PastedMachine>> parse_pasted_machines(std::string_view text);

}  // namespace fabric_check
