// A RoCE port's version or address family is not its peers'.
#include <fmt/format.h>

#include <map>

#include "core/base/tally.hpp"
#include "core/checks/addressing/addressing.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_gid_kinds(const JobNodes& job, Report& report) {
  if (!traits_of(job.fabric).has_gid_kinds) return;
  std::map<int, Tally<GidKind>> best_kinds;  // By position.
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (!port.gid_kinds.empty()) best_kinds[port.position].add(port.gid_kinds.back(), ranks);
  });
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (port.gid_kinds.empty() || port.gid_kinds.back() == best_kinds[port.position].usual()) return;
    const std::string usual{name_of(best_kinds[port.position].usual())};
    const std::string own{name_of(port.gid_kinds.back())};
    report.add({.port = port.label(),
                .message = fmt::format("the best GID of {} is {}; its peers use {}", port.label(), own, usual),
                .observed = own,
                .expected = usual,
                .remedy = "give its interface an address of its peers' family, and enable the same RoCE version"},
               ranks);
  });
}

}  // namespace

Finding address_behind_another(const Port& port, const Gid& shared) {
  return checks::gid_mismatch.finding(
      {.port = port.label(),
       .message = fmt::format("libraries take GID {} of {}, which is in no peer's subnet; GID {} is in theirs",
                              best_gid(port)->index, port.label(), shared.index),
       .observed = fmt::format("GID {}", best_gid(port)->index),
       .expected = fmt::format("GID {}", shared.index),
       .remedy = "remove the other address, or name the subnet in NCCL_IB_ADDR_RANGE and UCX_IB_ROCE_SUBNETS"});
}

constinit const Check checks::gid_mismatch{.code = "gid-mismatch", .on_addressing = judge_gid_kinds};

}  // namespace fabric_check
