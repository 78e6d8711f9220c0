#include "core/observe/sysfs/inventory_reader.hpp"

#include "core/base/text.hpp"
#include "core/observe/sysfs/interfaces.hpp"
#include "core/observe/sysfs/pci.hpp"
#include "core/observe/sysfs/ports.hpp"

namespace fabric_check {
namespace {

// NAME VERSION THREADS DEFAULT LIBRARY VERSION "DEVICE PORT" "PLATFORM"
std::optional<DaplProvider> parse_dapl_line(std::string line) {
  constexpr std::size_t library_field = 4;
  line.erase(std::min(line.find('#'), line.size()));
  std::replace(line.begin(), line.end(), '\t', ' ');
  const auto pieces = split(line, '"');
  if (pieces.size() < 2) return std::nullopt;
  const auto fields = split(pieces[0], ' ');
  const auto adapter = split(pieces[1], ' ');
  if (fields.size() <= library_field || adapter.empty()) return std::nullopt;
  return DaplProvider{.name = std::string{fields[0]},
                      .library = std::string{fields[library_field]},
                      .device = std::string{adapter[0]},
                      .port = adapter.size() > 1 ? parse_integer<int>(adapter[1]).value_or(0) : 0};
}

std::vector<DaplProvider> read_dapl_providers(const Directory& etc) {
  std::string text = etc.text("dat.conf");
  if (text.empty()) text = etc.text("rdma/dat.conf");
  std::vector<DaplProvider> providers;
  for (const std::string_view line : split(text, '\n')) {
    if (auto provider = parse_dapl_line(std::string{line})) providers.push_back(std::move(*provider));
  }
  return providers;
}

// The weakest setting in force on a fabric interface. arp_filter, the other cure for ARP flux, counts as 1.
int read_arp_ignore(const Directory& settings, const Inventory& inventory) {
  const auto setting = [&](const std::string& name) {
    const Directory own = settings / name;
    return std::max(own.integer("arp_ignore").value_or(0), own.integer("arp_filter").value_or(0));
  };
  std::optional<int> weakest;
  for (const Port& port : inventory.ports) {
    const Interface* interface = interface_of(inventory, port);
    if (interface == nullptr || port.link_layer != LinkLayer::ethernet || interface->default_route) continue;
    const int own = setting(interface->name);
    weakest = std::min(weakest.value_or(own), own);
  }
  return std::max(setting("all"), weakest.value_or(0));
}

// RDMA to a DMA-BUF came with Linux 5.12. Enterprise kernels have it under older numbers.
bool kernel_lacks_dma_buf(const std::string& release) {
  const auto numbers = split(release, '.');
  if (numbers.size() < 2 || release.find(".el") != std::string::npos) return false;
  return std::pair{parse_integer<int>(numbers[0]).value_or(0), parse_integer<int>(numbers[1]).value_or(0)} <
         std::pair{5, 12};
}

// Only NVIDIA's driver needs help: a peer-memory module, or its open variant, which exports DMA-BUFs.
bool gpus_lack_direct_rdma(const Directory& sys, const Directory& proc) {
  const std::string driver = proc.text("driver/nvidia/version");
  if (driver.empty()) return false;
  for (const char* module : {"module/nvidia_peermem", "module/nv_peer_mem", "module/efa_nv_peermem",
                             "kernel/mm/memory_peers/nv_mem", "kernel/mm/memory_peers/nv_mem_nc"}) {
    if (sys / module) return false;
  }
  return driver.find("Open Kernel Module") == std::string::npos ||
         kernel_lacks_dma_buf(proc.text("sys/kernel/osrelease"));
}

}  // namespace

Result<Inventory> read_inventory(const std::string& root, const std::vector<std::string>& files, Recording* recording,
                                 Partitions partitions) {
  // A captured tree may be bad input. The live machine can only have failed to answer.
  const auto failure = [&](const std::string& cause) -> Result<Inventory> {
    if (root.empty()) return Inventory{.unread = {{"", cause}}};
    return tl::unexpected(root + ": " + cause);
  };
  const auto top = Directory::open_root(root, recording);
  if (!top) return root.empty() ? failure(top.error()) : tl::unexpected(top.error());
  const Directory sys = *top / "sys";
  if (const auto cause = top->take_failure()) return Inventory{.unread = {{"", *cause}}};
  if (!sys) return failure("no sys directory; expected the top of an unpacked snapshot, or of a copy of /sys");

  auto interfaces = read_interfaces(*top);
  if (!interfaces) return failure(interfaces.error());
  Inventory inventory;
  for (Interface& interface : *interfaces) {
    interface.bridge = static_cast<bool>(sys.optional() / ("class/net/" + interface.name + "/bridge"));
    (has_only_link_local(interface) ? inventory.link_local_interfaces : inventory.interfaces)
        .push_back(std::move(interface));
  }
  if (const Result<> ports = read_ports(sys, partitions, inventory); !ports) return failure(ports.error());

  const Directory rest = top->optional();
  const Directory proc = rest / "proc";
  inventory.driverless_cards = find_driverless_cards(sys.optional());
  inventory.dapl = read_dapl_providers(rest / "etc");
  for (const std::string& path : files) {
    if (std::string text = rest.text(path); !text.empty()) inventory.files[path] = std::move(text);
  }
  inventory.gpus_lack_direct_rdma = gpus_lack_direct_rdma(sys.optional(), proc);
  inventory.arp_ignore = read_arp_ignore(proc / "sys/net/ipv4/conf", inventory);
  return inventory;
}

}  // namespace fabric_check
