// Small packets pass and full-size ones do not. On TCP it drains nothing.
#include <fmt/format.h>

#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

constexpr const char* large_reply = "reply to large RDMA packets";

Finding only_small_echoes(const std::string& message) {
  return {.severity = Severity::error,
          .message = message,
          .observed = "replies only to small packets",
          .expected = "a reply at full MTU",
          .remedy =
              "check the MTU of every switch port on the path, and the cables; on RoCE, the interface's MTU must also "
              "leave room for the headers"};
}

void judge_large_echoes(const EchoLosses& losses, Report& report) {
  for (const DeadPort& dead : losses.dead_ports) {
    if (!dead.passes_small) continue;
    Finding finding = only_small_echoes(dead_port_message(losses, dead, large_reply));
    finding.severity = severity_of(dead);
    finding.port = dead.port->label();
    report_dead_port(dead, finding, report);
  }
  if (!losses.cuts_pass_small) return;
  if (too_many_to_list(losses))
    return report.add(only_small_echoes(cut_pairs_message(losses, large_reply)), nodes_of_cut_pairs(losses));
  for (const RankSet& pair : losses.cut_pairs)
    report.add(only_small_echoes(cut_pair_message(losses, pair, large_reply)), pair);
}

void judge_large_segments(const ConnectionLosses& connections, Report& report) {
  for (const ConnectionLoss& loss : connections.losses) {
    if (!loss.large) continue;
    report.add({.severity = severity_of(connections),
                .message = fmt::format("TCP connections {} open, but lose their large packets{}", loss.which,
                                       doubt_about(loss)),
                .observed = "replies only to small packets",
                .expected = "a reply of full segments",
                .remedy = "check the MTU of the interfaces and of every switch port on the path"},
               loss.ranks);
  }
}

}  // namespace

constinit const Check checks::large_packets_lost{.code = "large-packets-lost",
                                                 .drain = Drain{DrainWhen::unless_shared, Returns::on_probation},
                                                 .loses_rail = true,
                                                 .on_echoes = judge_large_echoes,
                                                 .on_connections = judge_large_segments};

}  // namespace fabric_check
