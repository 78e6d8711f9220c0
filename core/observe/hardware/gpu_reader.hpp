// Reads the ways between GPUs and RDMA cards from sysfs, with no vendor's tool.
#pragma once

#include "core/model/inventory.hpp"
#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {

// `root` is "" for the live machine.
GpuLayout read_gpu_layout(const std::string& root, const Inventory& inventory, Recording* recording = nullptr);

// These take a PCI function's directory. Only root can read a bridge's ACS, or a card's ATS.
PciDevice read_pci_device(const Directory& function);
Acs read_acs(const Directory& bridge);

bool is_virtual_machine(const Directory& top);

// The file that has a PCI function's registers. A card's holds its serial number.
inline constexpr const char* pci_registers_file = "config";

}  // namespace fabric_check
