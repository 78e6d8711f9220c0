// All TCP connections between some nodes fail.
#include <fmt/format.h>

#include "core/checks/addressing/addressing.hpp"
#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

void judge_failed_connections(const ConnectionLosses& connections, Report& report) {
  if (const std::optional<ConnectionLoss>& all = connections.firewall) {
    report.add(
        {.severity = connections.firewall_refuses ? severity_of(connections) : Severity::warning,
         .message = fmt::format(
             "unreachable: all {} TCP connections between the nodes failed ({}), though Slurm's messages pass",
             all->failed, all->error),
         .observed = failed_share(*all) + " failed",
         .expected = "none failed",
         .remedy =
             "open the ephemeral ports between nodes in the firewall, or name the ports that it admits in 'tcp_ports'"},
        all->ranks);
  }
  for (const ConnectionLoss& loss : connections.losses) {
    if (!loss.cut || loss.large) continue;
    const Finding finding{.severity = severity_of(connections),
                          .message = fmt::format("unreachable: {} TCP connections {} failed ({}){}", failed_share(loss),
                                                 loss.which, loss.error, doubt_about(loss)),
                          .observed = failed_share(loss) + " failed",
                          .expected = "none failed",
                          .remedy = "open the ephemeral ports between nodes in the firewall, and check the routes"};
    if (loss.blamed) {
      report.sight(finding, loss.ranks, Loss::quality);
    } else {
      report.add(finding, loss.ranks);
    }
  }
}

}  // namespace

Finding name_not_dialled(const HostName& name, const std::string& address, const std::string& error) {
  return checks::tcp_unreachable.finding(
      {.message = fmt::format("{} resolves to {}, which cannot be dialled ({})", name.subject, address, error),
       .observed = error,
       .expected = name.expected,
       .remedy = "open the ephemeral ports between nodes in the firewall: MPI launchers need them"});
}

constinit const Check checks::tcp_unreachable{
    .code = "tcp-unreachable",
    .drain_on_request = Drain{DrainWhen::unless_shared, Returns::on_probation},
    .on_connections = judge_failed_connections};

}  // namespace fabric_check
