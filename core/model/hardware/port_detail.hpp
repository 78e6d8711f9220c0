// What a node reports about one of its rails in `full`, and what was measured on it. Empty or zero means "not known".
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/model/port_record.hpp"

namespace fabric_check {

// How an Ethernet port sorts its traffic into queues, in words.
struct QueueSettings {
  std::string flow_control;  // "priority 3", or "none".
  std::string dscp;          // "26 to 3, 48 to 6", or "none".
  FABRIC_CHECK_FIELDS(QueueSettings, flow_control, dscp);
};

struct PortDetail {
  std::string label;
  int rail = 0;
  std::string model;
  double rate_gbps = 0;
  std::string slot;  // Equal on ports whose PCIe paths to the processors have the same capacity.
  std::string guid;
  std::string serial;
  std::string firmware;
  double pcie_gts = 0;  // These two are of the card's own link.
  int pcie_width = 0;
  std::map<std::string, std::uint64_t> counters;
  Neighbour far_end;
  QueueSettings queues;
  double earlier_loopback_gbps = 0;
  FABRIC_CHECK_FIELDS(PortDetail, label, rail, model, rate_gbps, slot, guid, serial, firmware, pcie_gts, pcie_width,
                      counters, far_end, queues, earlier_loopback_gbps);
};

// Each figure is the port's best.
struct MeasuredPort {
  int rank = 0;
  PortDetail detail;
  double gbps = 0;  // The lesser of what it sends and what it receives.
  double latency_us = 0;
  double loopback_gbps = 0;
  // For the next two: the figure could be compared with something, so a finding that was not made again is gone.
  bool pairs_compared = false;
  bool loopback_compared = false;
  bool has_identical_nodes = false;  // At least two other nodes have cards of this model.
  bool is_lossless = false;          // Its flows and datagrams were counted, and none of its pairs lost any.
  FABRIC_CHECK_FIELDS(MeasuredPort, rank, detail, gbps, latency_us, loopback_gbps, pairs_compared, loopback_compared,
                      has_identical_nodes, is_lossless);
};

// A port is slow below this share of what identical ports reach. Healthy ports of one model differ by a few per cent.
inline constexpr double least_bandwidth_share = 0.8;

}  // namespace fabric_check
