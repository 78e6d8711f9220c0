// How much a node had sent and received when a job began there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/fields.hpp"
#include "core/model/fabric.hpp"

namespace fabric_check {

// Bytes since the boot.
struct Traffic {
  std::uint64_t ip_sent = 0;
  std::uint64_t ip_received = 0;
  std::optional<std::uint64_t> rdma;  // Both ways, without IP over InfiniBand. Absent: some port does not count them.
  std::uint64_t nfs = 0;
  bool has_other_network_storage = false;  // Its bytes are not counted.
  FABRIC_CHECK_FIELDS(Traffic, ip_sent, ip_received, rdma, nfs, has_other_network_storage);
};

struct Baseline {
  Fabric fabric = Fabric::tcp;
  std::vector<std::string> ports;   // The job's.
  std::vector<std::string> active;  // Of those.
  std::int64_t time = 0;
  Traffic traffic;
  FABRIC_CHECK_FIELDS(Baseline, fabric, ports, active, time, traffic);
};

}  // namespace fabric_check
