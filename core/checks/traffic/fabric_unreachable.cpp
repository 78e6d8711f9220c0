// Many pairs get no echo, or no rail joins all nodes.

#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

void judge_whole_fabric(const EchoLosses& losses, Report& report) {
  if (too_many_to_list(losses) && !losses.cuts_pass_small) {
    report.add({.severity = Severity::error,
                .message = cut_pairs_message(losses, "RDMA reply"),
                .observed = "no reply",
                .expected = "a reply at full MTU",
                .remedy = "check the switches, the links between them and any filter that all nodes share"},
               nodes_of_cut_pairs(losses));
  }
  if (losses.no_common_rail) {
    report.add({.severity = Severity::error,
                .message = "no rail works on every node, so some pairs cannot reach each other",
                .observed = "no common rail",
                .expected = "a rail that joins all nodes",
                .remedy = "repair the ports named here, or leave their nodes out"},
               losses.lossy);
  }
}

}  // namespace

constinit const Check checks::fabric_unreachable{.code = "fabric-unreachable", .on_echoes = judge_whole_fabric};

}  // namespace fabric_check
