#include "core/observe/sysfs/baseline_reader.hpp"

#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"
#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_mount_table_bytes = 16 << 20;

std::optional<std::uint64_t> both_ways(const Directory& counters, const char* sent, const char* received,
                                       std::uint64_t unit = 1) {
  const auto out = parse_integer<std::uint64_t>(counters.text(sent));
  const auto in = parse_integer<std::uint64_t>(counters.text(received));
  return out && in ? std::optional{(*out + *in) * unit} : std::nullopt;
}

std::optional<std::uint64_t> rdma_bytes(const Directory& classes, const Port& port) {
  constexpr std::uint64_t bytes_per_word = 4;
  // Soft-RoCE counts only packets. Too large a guess can only keep a job from being told.
  constexpr std::uint64_t bytes_per_packet = 4096;
  const Directory place = classes / "infiniband" / port.device / "ports" / std::to_string(port.number);
  auto bytes = both_ways(place / "counters", "port_xmit_data", "port_rcv_data", bytes_per_word);
  if (!bytes) bytes = both_ways(place / "hw_counters", "tx_bytes", "rx_bytes");
  if (!bytes) bytes = both_ways(place / "hw_counters", "sent_pkts", "rcvd_pkts", bytes_per_packet);
  if (!bytes || port.netdev.empty() || traits_of(port.fabric).is_on_ip()) return bytes;
  // It may wrap round, and only its change is used.
  return *bytes - both_ways(classes / "net" / port.netdev / "statistics", "tx_bytes", "rx_bytes").value_or(0);
}

// "device S mounted on M with fstype T", and for NFS "bytes: A B C D FROM-SERVER TO-SERVER ...".
void add_storage(std::string_view mounts, Traffic& traffic) {
  for (const std::string_view line : split(mounts, '\n')) {
    constexpr std::string_view before_type = " with fstype ";
    if (const std::size_t at = line.find(before_type); at != std::string::npos) {
      const std::string_view type = line.substr(at + before_type.size());
      const bool is_local_fuse =
          starts_with_any(type, {"fusectl", "fuse.lxcfs", "fuse.gvfs", "fuse.portal", "fuse.squash"});
      traffic.has_other_network_storage |=
          !is_local_fuse &&
          starts_with_any(type, {"lustre", "gpfs", "beegfs", "ceph", "cifs", "smb", "weka", "panfs", "afs", "fuse"});
    }
    const std::vector<std::string_view> counts = split(trim(after_prefix(trim(line), "bytes:").value_or("")), ' ');
    for (std::size_t server = 4; server < 6 && server < counts.size(); ++server)
      traffic.nfs += parse_integer<std::uint64_t>(counts[server]).value_or(0);
  }
}

Traffic read_traffic(const std::string& root, const Inventory& inventory, const std::vector<Port>& own) {
  const Directory classes = Directory::open_root(root).value_or(Directory{}).optional() / "sys/class";
  Traffic traffic;
  traffic.rdma = 0;
  for (const Interface& interface : inventory.interfaces) {
    if (interface.host_local) continue;
    const Directory counters = classes / "net" / interface.name / "statistics";
    traffic.ip_sent += parse_integer<std::uint64_t>(counters.text("tx_bytes")).value_or(0);
    traffic.ip_received += parse_integer<std::uint64_t>(counters.text("rx_bytes")).value_or(0);
  }
  for (const Port& port : inventory.ports) {
    const auto is_it = [&](const Port& one) { return one.label() == port.label(); };
    const std::optional<std::uint64_t> bytes = port.active() ? rdma_bytes(classes, port) : 0;
    if (traffic.rdma && bytes) *traffic.rdma += *bytes;
    if (!bytes && std::any_of(own.begin(), own.end(), is_it)) traffic.rdma.reset();
  }
  add_storage(read_file(root + "/proc/self/mountstats", max_mount_table_bytes).value_or(""), traffic);
  return traffic;
}

}  // namespace

Baseline read_baseline(const std::string& root, const Inventory& inventory, Fabric fabric,
                       const std::vector<std::string>& ports, std::int64_t now) {
  std::vector<Port> own = inventory.ports;
  std::erase_if(own, [&](const Port& port) { return !contains(ports, port.label()); });
  Baseline baseline{.fabric = fabric, .ports = ports, .time = now};
  baseline.traffic = read_traffic(root, inventory, own);
  for (const Port& port : own) {
    if (port.active()) baseline.active.push_back(port.label());
  }
  return baseline;
}

}  // namespace fabric_check
