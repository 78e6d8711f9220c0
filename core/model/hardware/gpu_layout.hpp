// Where a machine's GPUs and RDMA cards are on its PCI bus.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fabric_check {

struct PciDevice {
  std::vector<std::string> bridges;  // Their addresses, from the root port down.
  bool is_translated = false;        // The IOMMU translates its addresses.
  // The device asks for translations in advance, and sends translated addresses. Only root can read this.
  std::optional<bool> has_ats;
};

// What a bridge's Access Control Services do with traffic between the devices of one switch.
enum class Acs { passes, redirects_untranslated, redirects };

// Each map's key is a PCI address. A virtual machine's layout is empty, because its bus is not the real one.
struct GpuLayout {
  std::map<std::string, PciDevice> gpus;
  std::map<std::string, PciDevice> cards;  // Includes cards that have no RDMA device.
  std::map<std::string, Acs> acs;          // Only root can read it.
};

}  // namespace fabric_check
