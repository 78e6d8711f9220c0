// What the check verified, in one node's own names: the input of every stack's rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.hpp"
#include "core/model/job/path.hpp"
#include "core/model/options.hpp"
#include "core/model/providers.hpp"

namespace fabric_check {

// A port that is not of the job's network.
struct AsidePort {
  enum Kind {
    other,  // There is no evidence against the port.
    management,
    unlisted,  // The site's `rails` leave it out, and so it counts as a management NIC does.
    unused,    // It is of the job's network, on a rail that has never had an echo.
    unfit,     // It carries no RDMA to other nodes, even on a healthy node.
    ignored,   // The site rules it out, and its interface with it.
  };
  Kind kind = other;
  std::string network;
};

struct Selection {
  Fabric fabric = Fabric::tcp;
  bool asked = false;  // The user named this fabric.
  ExportWhen export_when = ExportWhen::needed;
  // Labels of the ports that the job should use, all Active and of the job's fabric, in the order of their rails:
  // the first of one node's reaches the first of another's. Empty when the fabric is TCP.
  std::vector<std::string> usable;
  std::map<std::string, AsidePort>
      aside;                          // By label. An Active port that is in neither list has a fault, or its rail has.
  std::optional<GidKind> gid_kind;    // The best kind that all nodes have, on RoCE.
  std::optional<std::uint16_t> pkey;  // The partition that works, where the one in slot 0 does not.
  std::string interface;              // The network interface on which TCP was verified; empty if none was.
  bool interface_corrected = false;   // TCP failed on the usual interface, and works on that one.
  std::vector<std::string> misleading_interfaces;  // Other nodes have the same address on theirs, or TCP fails on them.
  std::optional<Providers> providers;              // Absent: libfabric was not checked.
  // Some node of the job has an Active port that it must not use. Equal on all nodes, it keeps MVAPICH2's rail count
  // and start-up mode equal too.
  bool ports_left_out = false;
  std::vector<std::string> lost_elsewhere;  // Usable ports of rails that another node has lost.
  int fewest_rails = 0;                     // That any node can use. Zero: no fewer than this one.
  bool names_mislead = false;               // Some host name does not lead to its node.
  bool warns_of_slow_paths = true;
  bool tidies = true;  // A library is also kept off the ports that it would merely mix in.
  bool has_lost_rail = false;
  bool rails_apart = false;
  std::vector<Path> silent_paths;
  std::vector<std::string> mellanox_devices;  // As enroot numbers them, with those that the job was not given.
};

}  // namespace fabric_check
