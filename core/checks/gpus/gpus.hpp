// What the checks of the GPUs' paths share.
#pragma once

#include <algorithm>

#include "core/checks/check.hpp"

namespace fabric_check {

// How many bridges the two devices share. Two or more mean a common PCIe switch, which can pass their traffic directly.
inline std::size_t shared_bridges(const PciDevice& one, const PciDevice& other) {
  return std::ranges::mismatch(one.bridges, other.bridges).in1 - one.bridges.begin();
}

inline bool share_switch(const PciDevice& one, const PciDevice& other) { return shared_bridges(one, other) >= 2; }

// A GPU, and one of the ports that are nearest to it.
struct DirectPath {
  const std::string& gpu_address;
  const PciDevice& gpu;
  const Port& port;
  const PciDevice& card;
};

// Lists only a GPU and a port that share a PCIe switch. All other traffic goes through the processor anyway.
inline std::vector<DirectPath> direct_paths(const GpuPaths& paths) {
  std::vector<DirectPath> nearest;
  for (const auto& [address, gpu] : paths.layout.gpus) {
    std::vector<DirectPath> own;
    for (const Port* port : paths.used_ports) {
      const auto card = paths.layout.cards.find(port->pci_address);
      if (card == paths.layout.cards.end() || !share_switch(gpu, card->second)) continue;
      const std::size_t best = own.empty() ? 0 : shared_bridges(gpu, own.front().card);
      if (shared_bridges(gpu, card->second) > best) own.clear();
      if (shared_bridges(gpu, card->second) >= best) own.push_back({address, gpu, *port, card->second});
    }
    for (const DirectPath& path : own) nearest.push_back(path);
  }
  return nearest;
}

}  // namespace fabric_check
