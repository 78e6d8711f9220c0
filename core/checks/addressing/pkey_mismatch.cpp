// The partition that a port would use is not its peers', or several nodes are limited members of it.
#include <fmt/format.h>

#include <map>

#include "core/base/tally.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_partitions(const JobNodes& job, Report& report) {
  if (!traits_of(job.fabric).has_subnet_manager()) return;
  std::map<int, Tally<std::uint16_t>> by_rail;
  std::map<int, RankSet> limited;
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (port.pkeys.empty()) return;
    by_rail[port.position].add(partition_of(port.own_pkey()), ranks);
    if ((port.own_pkey() & full_member) == 0) limited[port.position].merge(ranks);
  });
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (port.pkeys.empty()) return;
    const std::uint16_t own = port.own_pkey();
    const Tally<std::uint16_t>& partitions = by_rail[port.position];
    const bool elsewhere = partition_of(own) != partitions.usual();
    if (!elsewhere && ((own & full_member) != 0 || limited[port.position].size() < 2)) return;
    report.add({.port = port.label(),
                .message = fmt::format(
                    "{} has {:#06x} as its first {}partition key, {}", port.label(), own,
                    own == port.pkeys.front() ? "" : "full ",
                    elsewhere ? "which differs from its peers'" : "and limited members cannot talk to each other"),
                .observed = fmt::format("{:#06x}", own),
                .expected = fmt::format("{:#06x}", partitions.usual() | full_member),
                .remedy = "make all nodes full members of one partition in the subnet manager's partitions.conf"},
               ranks);
  });
}

}  // namespace

constinit const Check checks::pkey_mismatch{.code = "pkey-mismatch", .on_addressing = judge_partitions};

}  // namespace fabric_check
