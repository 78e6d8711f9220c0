// One of a running job's ports, as its watcher knows it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/base/fields.hpp"
#include "core/model/inventory.hpp"

namespace fabric_check {

struct WatchedPort {
  std::string device;
  int number = 1;
  Fabric fabric = Fabric::ib;
  std::string netdev;
  std::string device_file;
  std::vector<std::string> bond_members;
  std::string leaf;  // The switch at the other end of its cable, if that is known.
  FABRIC_CHECK_FIELDS(WatchedPort, device, number, fabric, netdev, device_file, bond_members, leaf);

  static WatchedPort of(const Port& port, const std::string& leaf) {
    WatchedPort watched{port.device, port.number, port.fabric, port.netdev, port.device_file, {}, leaf};
    for (const BondMember& member : port.bond_members) watched.bond_members.push_back(member.name);
    return watched;
  }

  [[nodiscard]] Port as_port() const {
    Port port{.device = device,
              .number = number,
              .fabric = fabric,
              .state = PortState::active,
              .netdev = netdev,
              .device_file = device_file};
    for (const std::string& name : bond_members) port.bond_members.push_back({name});
    return port;
  }

  [[nodiscard]] std::string label() const { return device + ":" + std::to_string(number); }
};

struct PortOfNode {
  int rank = 0;
  std::string port;
  FABRIC_CHECK_FIELDS(PortOfNode, rank, port);
  bool operator<(const PortOfNode& other) const { return std::tie(rank, port) < std::tie(other.rank, other.port); }
};

// What a port shows at one moment. The counts are of all jobs that use it, since the boot.
struct PortSigns {
  std::optional<bool> is_active;  // Absent: the state could not be read.
  std::uint64_t timeouts = 0;     // How often the transport got no answer from a peer in time, and sent again.
  std::uint64_t give_ups = 0;     // How often the transport ran out of retries.
};

// What a job's processes on one node have open.
struct Holdings {
  bool has_processes = false;
  std::set<std::string> devices;  // The last parts of their files' paths, such as "uverbs0".

  // PSM2 opens an Omni-Path card by a file that has the device's own name.
  [[nodiscard]] bool has(const WatchedPort& port) const {
    return devices.contains(port.device_file.substr(port.device_file.rfind('/') + 1)) || devices.contains(port.device);
  }
};

}  // namespace fabric_check
