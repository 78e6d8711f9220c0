// A network that nobody asked for has never carried a packet, so the job uses the next.
#include <fmt/format.h>

#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {

Finding silent_network(Fabric silent, Fabric instead) {
  const std::string next = instead == Fabric::tcp
                               ? "TCP"
                               : fmt::format("{} {} network", instead == silent ? "another" : "the", name_of(instead));
  return checks::network_silent.finding(
      {.message = fmt::format("no RDMA passes between the nodes' {} ports, and none is known ever to have; the job's "
                              "fabric is taken to be {}",
                              name_of(silent), next),
       .observed = "no reply",
       .expected = "a reply, if that network is meant for jobs",
       .remedy = fmt::format("if jobs should not use this network, do nothing; else see why with "
                             "--fabric-check=fabric={}, and name it in 'expect'",
                             name_of(silent))});
}

constinit const Check checks::network_silent{.code = "network-silent"};

}  // namespace fabric_check
