// A rail is lost although no port was found dead: a node lacks it, or it fails between some nodes only.

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_partial_losses(const EchoLosses& losses, Report& report) {
  const bool cause_is_reported = Assessment::has_severity(report.so_far(), Severity::warning) ||
                                 Assessment::has_severity(report.so_far(), Severity::error);
  for (const auto& [node, port] : losses.partly_lost) {
    report.add({.severity = warning_if(!cause_is_reported),
                .port = port->label(),
                .message = port->label() + " is on a rail that does not reach every node, which is left out",
                .observed = "no reply",
                .expected = "a reply from every node",
                .remedy = "compare the nodes' ports with --fabric-check=verbose"},
               RankSet::of(node));
  }
}

}  // namespace

constinit const Check checks::rail_left_out{.code = "rail-left-out", .on_echoes = judge_partial_losses};

}  // namespace fabric_check
