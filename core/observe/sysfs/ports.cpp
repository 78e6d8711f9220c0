#include "core/observe/sysfs/ports.hpp"

#include <fmt/core.h>
#include <net/if_arp.h>

#include <functional>

#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"
#include "core/observe/sysfs/links.hpp"
#include "core/observe/sysfs/pci.hpp"

namespace fabric_check {
namespace {

// Drivers fill their tables from the front, and freed slots leave short holes. So once a table has given what a job
// needs, this many empty slots in a row end it.
constexpr int longest_hole = 16;
constexpr int max_table_slots = 4096;
constexpr std::size_t max_attribute_bytes = 100;

// `read_slot` says whether the slot was filled. `allowed_hole` is how many empty ones in a row may still be passed
// over, and is negative once nothing more is wanted.
void scan_table(const Directory& table, const std::function<bool(int, const std::string&)>& read_slot,
                const std::function<int()>& allowed_hole) {
  int last_filled = -1;
  const auto scan = [&](int index, const std::string& name) {
    if (index >= max_table_slots || index - last_filled - 1 > allowed_hole()) return false;
    if (read_slot(index, name)) last_filled = index;
    return true;
  };
  // Most tables are done with before they have to be listed.
  constexpr int first_slots = 3;
  for (int index = 0; index < first_slots; ++index) {
    if (!scan(index, std::to_string(index))) return;
  }
  for (const std::string& name : table.names()) {
    const int index = parse_integer<int>(name).value_or(0);
    if (index >= first_slots && !scan(index, name)) return;
  }
}

void read_gids(const Directory& directory, Port& port) {
  const Directory table = directory / "gids";
  if (!table) return;
  const FabricTraits& traits = traits_of(port.fabric);
  const Directory attributes = traits.is_on_ip() ? directory / "gid_attrs" : Directory{};
  const Directory types = attributes / "types";
  const Directory netdevs = attributes / "ndevs";
  const auto read_slot = [&](int index, const std::string& name) {
    const std::string value = table.text(name);
    if (!parse_gid(index, value, "", port.fabric)) return false;
    const std::string type = types.text(name);
    // The attributes of a slot that belongs to another network namespace cannot be read.
    if (traits.has_gid_kinds && types && type.empty()) return false;
    port.gids.push_back(parse_gid(index, value, type, port.fabric).value());
    port.gids.back().netdev = netdevs.text(name);
    return true;
  };
  scan_table(table, read_slot, [&] {
    if (!traits.has_gid_kinds) return port.gids.empty() ? longest_hole : 0;
    // In a container, the only routable GID may lie far behind those of other containers.
    return !port.active() || has_routable_gid(port) ? longest_hole : max_table_slots;
  });
}

void read_partition_keys(const Directory& directory, Partitions wanted, Port& port) {
  const Directory table = directory / "pkeys";
  const auto read_slot = [&](int index, const std::string& name) {
    const auto value = static_cast<std::uint16_t>(table.integer(name).value_or(0));
    if (partition_of(value) == 0) return false;
    port.pkeys.push_back({.index = index, .value = value});
    return true;
  };
  scan_table(table, read_slot, [&] {
    if (port.pkeys.empty()) return port.active() ? max_table_slots : longest_hole;
    return wanted == Partitions::up_to_own && (port.pkeys.back().value & full_member) != 0 ? -1 : longest_hole;
  });
}

// The card's own interface for this port, or the bond that it is part of. IPoIB has one for each partition.
std::string netdev_of_card(const Directory& card, const Port& port, const std::vector<Interface>& interfaces) {
  const int wanted_type = traits_of(port.fabric).has_subnet_manager() ? ARPHRD_INFINIBAND : ARPHRD_ETHER;
  const Directory net = card / "net";
  std::string first;
  for (const std::string& own_name : net.names()) {
    const Directory netdev = net / own_name;
    if (!netdev || netdev.integer("type").value_or(wanted_type) != wanted_type) continue;
    // Older drivers count ports in dev_id, and leave dev_port at zero.
    const int index = std::max(netdev.integer("dev_port").value_or(0), netdev.integer("dev_id").value_or(0));
    if (index != port.number - 1) continue;
    const std::string master = netdev.link_name("master");
    for (const Interface& interface : interfaces) {
      if (interface.name == own_name || interface.name == master) return interface.name;
    }
    if (first.empty()) first = own_name;
  }
  return first;
}

// What all ports of a card share.
Port describe_card(const std::string& name, const Directory& card) {
  return {.device = name,
          .driver = card.link_name("driver"),
          .local_cpus = card.optional().text("local_cpulist"),
          .pci_address = is_pci_address(card.name()) ? card.name() : "",
          .virtual_function = !card.optional().link_name("physfn").empty(),
          .pcie = read_pcie_hops(card.optional())};
}

// Some drivers give all of their cards one adapter type. Others print the node description there, which rdma-ndd sets
// to the names of the host and the device.
std::string read_model(const Directory& device, const std::string& chip) {
  if (std::string board = device.text("board_id"); !board.empty()) return board;
  if (!chip.empty()) return chip;
  std::string type = device.text("hca_type");
  return type == device.text("node_desc") ? "" : type;
}

Port describe_device(const std::string& name, const Directory& device, const Directory& card, bool is_rnic) {
  Port shared = describe_card(name, card);
  // A software device names its interface. Its `device` link, if any, leads to that interface's ordinary card.
  shared.netdev = device.text("parent");
  if (!shared.netdev.empty() || (is_rnic && device.text("node_desc").starts_with("Software iWARP"))) {
    shared.driver = is_rnic ? "siw" : "rxe";
    shared.pci_address.clear();
  }
  if (shared.driver.empty()) shared.driver = driver_by_name(name);
  const Directory function = shared.pci_address.empty() ? Directory{} : card.optional();
  if (const auto vendor = function.integer("vendor"))
    shared.chip = fmt::format("{:04x}:{:04x}", *vendor, function.integer("device").value_or(0));
  shared.model = printable(read_model(device.optional(), shared.chip), max_attribute_bytes);
  shared.firmware = printable(device.optional().text("fw_ver"), max_attribute_bytes);
  shared.guid = printable(device.optional().text("node_guid"), max_attribute_bytes);
  return shared;
}

// Each of these files costs a query of the adapter.
void read_link(const Directory& directory, Partitions partitions, Port& port) {
  port.state = parse_port_state(directory.text("state"));
  port.physical_state = port.active() ? "LinkUp" : parse_physical_state(directory.text("phys_state"));
  set_rate(port, directory.text("rate"));
  if (traits_of(port.fabric).has_subnet_manager()) {
    port.lid = directory.integer("lid");
    port.sm_lid = directory.integer("sm_lid");
    read_partition_keys(directory, partitions, port);
  }
  read_gids(directory, port);
}

// Records any read failure since the last call as a failure of this device or port.
void keep_failure(const Directory& any, const std::string& part, Inventory& inventory) {
  if (const auto failure = any.take_failure()) inventory.unread.push_back({part, *failure});
}

std::vector<Port> read_rdma_device(const std::string& name, const Directory& device, Partitions partitions,
                                   Inventory& inventory) {
  const std::string node_type = device.text("node_type");
  const Directory card = device / "device";
  const Port shared = describe_device(name, device, card, node_type.ends_with("RNIC"));
  std::vector<Port> ports;
  const Directory all = device / "ports";
  for (const std::string& entry : all.names()) {
    const auto number = parse_integer<std::uint8_t>(entry);
    const Directory directory = all / entry;
    keep_failure(device, name, inventory);
    if (!number || *number == 0 || !directory) continue;
    Port port = shared;
    port.number = *number;
    port.link_layer = parse_link_layer(directory.text("link_layer"));
    const auto fabric = fabric_of(port.driver, node_type, port.link_layer);
    if (!fabric) continue;
    port.fabric = *fabric;
    read_link(directory, partitions, port);
    if (const Gid* gid = best_gid(port); gid != nullptr && !gid->netdev.empty()) port.netdev = gid->netdev;
    if (port.netdev.empty()) port.netdev = netdev_of_card(card, port, inventory.interfaces);
    keep_failure(device, port.label(), inventory);
    ports.push_back(std::move(port));
  }
  return ports;
}

Port read_slingshot_device(const std::string& name, const Directory& card, const std::vector<Interface>& interfaces) {
  Port port = describe_card(name, card);
  port.fabric = Fabric::cxi;
  port.link_layer = LinkLayer::ethernet;
  port.device_file = "/dev/" + name;
  port.model = printable(card.optional().text("fru/part_number"), max_attribute_bytes);
  port.firmware = printable(card.optional().text("uc/qspi_blob_version"), max_attribute_bytes);
  port.netdev = netdev_of_card(card, port, interfaces);
  const Directory second_generation = card / "port/0/link";
  const std::string state = second_generation ? second_generation.text("state") : card.text("port/link");
  // The driver writes "error" when it could not ask the card.
  if (!state.empty() && state != "error") port.state = lower_case(state) == "up" ? PortState::active : PortState::down;
  // "BS_200G", "ck400G".
  const std::string speed = second_generation ? second_generation.text("speed") : card.text("port/speed");
  port.rate_gbps = leading_number(speed.substr(std::min(speed.find_first_of("0123456789"), speed.size())));
  return port;
}

// By device name. The numbers of a device and of its file need not agree.
std::map<std::string, std::string> read_device_files(const Directory& verbs) {
  std::map<std::string, std::string> files;
  for (const std::string& name : verbs.names()) {
    if (name.starts_with("uverbs")) files.try_emplace(verbs.text(name + "/ibdev"), "/dev/infiniband/" + name);
  }
  return files;
}

}  // namespace

Result<> read_ports(const Directory& sys, Partitions partitions, Inventory& inventory) {
  const Directory classes = sys / "class";
  const Directory rdma = classes / "infiniband";
  const Directory slingshot = classes / "cxi";
  auto device_files = read_device_files(classes / "infiniband_verbs");
  const std::vector<std::string> rdma_names = rdma.names();
  const std::vector<std::string> slingshot_names = slingshot.names();
  keep_failure(sys, "", inventory);

  std::vector<Port>& ports = inventory.ports;
  for (const std::string& name : rdma_names) {
    if (ports.size() > max_ports_per_machine) break;
    for (Port& port : read_rdma_device(name, rdma / name, partitions, inventory)) {
      port.device_file = device_files[name];
      ports.push_back(std::move(port));
    }
    keep_failure(sys, name, inventory);
  }
  for (const std::string& name : slingshot_names) {
    if (ports.size() > max_ports_per_machine) break;
    if (const Directory card = slingshot / name / "device") {
      ports.push_back(read_slingshot_device(name, card, inventory.interfaces));
    }
    keep_failure(sys, name, inventory);
  }
  if (ports.size() > max_ports_per_machine) {
    return tl::unexpected(fmt::format("sys/class has more than the limit of {} ports", max_ports_per_machine));
  }
  sort_ports(ports);
  correct_rates(classes.optional() / "net", ports);
  read_bond_members(classes.optional() / "net", ports);
  read_connectors(classes.optional(), ports);
  return {};
}

}  // namespace fabric_check
