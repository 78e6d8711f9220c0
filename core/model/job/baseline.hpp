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
  // Sent and received, without IP over InfiniBand. Absent: some port has no byte counter.
  std::optional<std::uint64_t> rdma;
  std::uint64_t nfs = 0;
  bool has_other_network_storage = false;  // The bytes of that storage are not counted.
  FABRIC_CHECK_FIELDS(Traffic, ip_sent, ip_received, rdma, nfs, has_other_network_storage);
};

struct Baseline {
  Fabric fabric = Fabric::tcp;
  std::vector<std::string> ports;   // The job's ports.
  std::vector<std::string> active;  // Those of the job's ports that were Active.
  std::int64_t time = 0;
  Traffic traffic;
  FABRIC_CHECK_FIELDS(Baseline, fabric, ports, active, time, traffic);
};

}  // namespace fabric_check
