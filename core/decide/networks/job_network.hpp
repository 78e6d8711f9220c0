// Chooses the job's network.
#pragma once

#include <optional>

#include "core/base/grouped.hpp"
#include "core/model/profile.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

struct NetworkRequest {
  std::optional<Fabric> asked;
  std::vector<std::string> passed_over;  // The networks that this check has found silent.
  bool revived = false;                  // A port that is remembered as unused has had an echo.
  int attempt = 0;
  bool meets_on_lesser = false;  // As in Choice.
};

// The first of these that all nodes have, or should have:
// 1. the one that is asked for, or that the site expects;
// 2. the widest InfiniBand, Omni-Path, EFA or Slingshot, unless Ethernet rails have four times its bandwidth;
// 3. RoCE or iWARP rails;
// 4. a management NIC that can do RDMA;
// 5. TCP.
// Rails that are passed over give way only to rails at least half as wide, or if they are Ethernet to TCP.
Choice choose_network(const Grouped<Profile>& profiles, const NetworkRequest& request = {});

// Whether the node has a port of that kind, has passed on one, or is expected to have one.
bool has_kind(const Profile& node, Fabric kind);

}  // namespace fabric_check
