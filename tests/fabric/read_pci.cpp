// read_pci: what the product reads of each PCI function of this machine, and of the machine.
#include <fmt/core.h>

#include "core/base/text.hpp"
#include "core/observe/hardware/gpu_reader.hpp"

int main() {
  using namespace fabric_check;
  const Directory top = Directory::open_root("").value_or(Directory{});
  const Directory bus = top / "sys/bus/pci/devices";
  for (const std::string& address : bus.names()) {
    const PciDevice device = read_pci_device(bus / address);
    fmt::print("{} behind [{}]: {}, {}\n", address, join(device.bridges, " "),
               read_acs(bus / address) == Acs::passes ? "passes" : "redirects",
               device.is_translated ? "translated" : "untranslated");
  }
  fmt::print("virtual: {}\n", is_virtual_machine(top));
}
