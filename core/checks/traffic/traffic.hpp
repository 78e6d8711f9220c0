// What the checks of traffic share. A loss has the same wording whether all packets are lost or only large ones.
#pragma once

#include <fmt/format.h>

#include "core/checks/check.hpp"

namespace fabric_check {

Finding silent_network(Fabric silent, Fabric instead);
Finding separate_rails();
// Any one of the switches in `names` would explain the losses.
Finding suspect_switch(const std::string& noun, const std::vector<std::string>& names, Severity severity);

// Whether the finding is about lost RDMA pings.
inline bool is_lost_echo(const Finding& finding) {
  return checks::port_unreachable.made(finding) || checks::large_packets_lost.made(finding) ||
         checks::pair_unreachable.made(finding) || checks::fabric_unreachable.made(finding);
}

// Beyond this, pairs are counted and not named.
inline constexpr std::size_t max_listed_pairs = 4;

inline bool too_many_to_list(const EchoLosses& losses) {
  return losses.cut_pairs.size() > max_listed_pairs || (losses.cuts_are_widespread && losses.cut_pairs.size() > 1);
}

inline RankSet nodes_of_cut_pairs(const EchoLosses& losses) {
  RankSet all;
  for (const RankSet& pair : losses.cut_pairs) all.merge(pair);
  return all;
}

// `reply` is what does not come back, such as "RDMA reply".
inline std::string dead_port_message(const EchoLosses& losses, const DeadPort& dead, const char* reply) {
  const std::string port = dead.port->label();
  if (dead.has_witnesses)
    return fmt::format("{} is Active, but {} get no {} from it", port, hosts_in_words(losses.hosts, dead.partners),
                       reply);
  return fmt::format("{} is Active but gets no {} from another node; cannot tell which end is at fault", port, reply);
}

inline std::string cut_pair_message(const EchoLosses& losses, const RankSet& pair, const char* reply) {
  return fmt::format("{} get no {} from each other; cannot tell which is at fault", hosts_in_words(losses.hosts, pair),
                     reply);
}

inline std::string cut_pairs_message(const EchoLosses& losses, const char* reply) {
  return fmt::format("{} of the probed pairs get no {}; cannot tell which node is at fault, if any",
                     losses.cut_pairs.size(), reply);
}

inline Severity severity_of(const DeadPort& dead) {
  return dead.fatal ? Severity::error : warning_if(!dead.port->incidental());
}

inline void report_dead_port(const DeadPort& dead, const Finding& finding, Report& report) {
  report.sight(finding, RankSet::of(dead.node), dead.fatal ? Loss::node : Loss::rail, dead.excuse);
}

// Lost connections refuse only a job whose fabric is TCP.
inline Severity severity_of(const ConnectionLosses& connections) {
  return connections.fabric == Fabric::tcp ? Severity::error : Severity::warning;
}

inline const char* doubt_about(const ConnectionLoss& loss) {
  return loss.blamed ? "" : "; cannot tell which end is at fault";
}
inline std::string failed_share(const ConnectionLoss& loss) {
  return fmt::format("{} of {}", loss.failed, loss.passed + loss.failed);
}

}  // namespace fabric_check
