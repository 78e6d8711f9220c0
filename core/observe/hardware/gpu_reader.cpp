#include "core/observe/hardware/gpu_reader.hpp"

#include <linux/pci_regs.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"
#include "core/observe/sysfs/pci.hpp"

namespace fabric_check {
namespace {

// The first processor's lines fit in this, and the kernel then looks at no other.
constexpr std::size_t processor_text_bytes = 4096;

std::uint32_t register_at(std::string_view registers, std::size_t offset, std::size_t bytes) {
  std::uint32_t value = 0;
  for (std::size_t index = 0; index < bytes && offset + index < registers.size(); ++index)
    value |= std::uint32_t{static_cast<unsigned char>(registers[offset + index])} << (8 * index);
  return value;
}

std::string registers_of(const Directory& function) {
  return function.first_bytes(pci_registers_file, PCI_CFG_SPACE_EXP_SIZE);
}

// Zero if the function lacks that extended capability.
std::uint32_t control_register(std::string_view registers, std::uint32_t capability, std::size_t control_offset) {
  std::size_t offset = PCI_CFG_SPACE_SIZE;
  // A device that has fallen off the bus reads as all ones, which is a list with no end.
  for (std::size_t left = PCI_CFG_SPACE_EXP_SIZE / 8; left > 0 && offset >= PCI_CFG_SPACE_SIZE; --left) {
    const std::uint32_t header = register_at(registers, offset, 4);
    if (PCI_EXT_CAP_ID(header) == capability) return register_at(registers, offset + control_offset, 2);
    offset = PCI_EXT_CAP_NEXT(header);
  }
  return 0;
}

// A server's own display chip is of the first of these classes too, but of none of these makers.
bool is_gpu(const Directory& bus, const std::string& address) {
  const std::string kind = bus.text(address + "/class");
  if (!starts_with_any(kind, {"0x0300", "0x0302", "0x0380", "0x1200"})) return false;
  const std::string vendor = bus.text(address + "/vendor");
  if (vendor != "0x10de" && vendor != "0x1002" && (vendor != "0x8086" || kind.starts_with("0x0300"))) return false;
  // One that is lent to a guest needs both ACS and the IOMMU.
  return (bus / address).link_name("driver").find("vfio") == std::string::npos;
}

void add_acs_above(const Directory& function, GpuLayout& layout) {
  for (Directory bridge = function.parent(); is_pci_address(bridge.parent().name()); bridge = bridge.parent()) {
    if (!layout.acs.contains(bridge.name())) layout.acs[bridge.name()] = read_acs(bridge);
  }
}

}  // namespace

PciDevice read_pci_device(const Directory& function) {
  PciDevice device{.is_translated = function.text("iommu_group/type").starts_with("DMA")};
  // The kernel gives an ordinary user only the first 64 bytes.
  if (const std::string registers = registers_of(function); registers.size() != PCI_STD_HEADER_SIZEOF)
    device.has_ats = (control_register(registers, PCI_EXT_CAP_ID_ATS, PCI_ATS_CTRL) & PCI_ATS_CTRL_ENABLE) != 0;
  for (Directory bridge = function.parent(); is_pci_address(bridge.name()); bridge = bridge.parent())
    device.bridges.insert(device.bridges.begin(), bridge.name());
  return device;
}

Acs read_acs(const Directory& bridge) {
  const std::uint32_t control = control_register(registers_of(bridge), PCI_EXT_CAP_ID_ACS, PCI_ACS_CTRL);
  if ((control & (PCI_ACS_RR | PCI_ACS_CR)) == 0) return Acs::passes;
  return (control & PCI_ACS_DT) != 0 ? Acs::redirects_untranslated : Acs::redirects;
}

bool is_virtual_machine(const Directory& top) {
  if (top.first_bytes("proc/cpuinfo", processor_text_bytes).find(" hypervisor") != std::string::npos) return true;
  // Arm processors have no such flag.
  const std::string vendor = top.text("sys/class/dmi/id/sys_vendor");
  const std::string product = top.text("sys/class/dmi/id/product_name");
  if (vendor == "Amazon EC2") return product.find("metal") == std::string::npos;
  return vendor == "QEMU" ||
         starts_with_any(product, {"KVM", "Virtual Machine", "VMware", "OpenStack", "Google Compute Engine"});
}

GpuLayout read_gpu_layout(const std::string& root, const Inventory& inventory, Recording* recording) {
  if (inventory.ports.empty()) return {};
  const Directory top = Directory::open_root(root, recording).value_or(Directory{}).optional();
  const Directory bus = top / "sys/bus/pci/devices";
  std::vector<std::string> gpus = bus.names();
  std::erase_if(gpus, [&](const std::string& address) { return !address.ends_with(":00.0") || !is_gpu(bus, address); });
  if (gpus.empty() || is_virtual_machine(top)) return {};

  GpuLayout layout;
  const auto add = [&](const std::string& address, std::map<std::string, PciDevice>& devices) {
    const Directory function = address.empty() || devices.contains(address) ? Directory{} : bus / address;
    if (!function) return;
    devices[address] = read_pci_device(function);
    add_acs_above(function, layout);
  };
  for (const std::string& address : gpus) add(address, layout.gpus);
  for (const Port& port : inventory.ports) add(port.pci_address, layout.cards);
  for (const std::string& address : inventory.driverless_cards) add(address, layout.cards);
  return layout;
}

}  // namespace fabric_check
