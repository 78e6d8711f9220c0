// Slot 0 of a port's partition table does not make the port a full member. Several libraries use slot 0 by default.
#include <fmt/format.h>

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_first_slots(const Host& host, Report& report) {
  for (const Port* port : host.used_ports) {
    const PartitionKey* best = partition_for(*port, std::nullopt);
    if (best == nullptr || (best->index == 0 && (best->value & full_member) != 0)) continue;
    const PartitionKey& first = port->pkeys.front();
    const std::string observed = first.index == 0 ? fmt::format("the limited key {:#06x}", first.value) : "no key";
    const std::string rest = (best->value & full_member) != 0
                                 ? fmt::format("jobs use {:#06x} in slot {}", best->value, best->index)
                                 : "it can talk only to full members";
    report.add({.severity = Severity::note,
                .port = port->label(),
                .message = fmt::format("{} has {} in slot 0 of its partition table; {}", port->label(), observed, rest),
                .observed = observed,
                .expected = "a full member's key",
                .remedy = "have the subnet manager put the jobs' partition first (indx0 in partitions.conf)"});
  }
}

}  // namespace

constinit const Check checks::pkey_limited{
    .code = "pkey-limited", .raises = Raises::notes, .on_host = judge_first_slots};

}  // namespace fabric_check
