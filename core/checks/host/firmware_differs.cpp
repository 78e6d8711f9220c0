// Cards of one model have different firmware.
#include <fmt/format.h>

#include "core/base/tally.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_firmware(const JobNodes& job, Report& report) {
  std::map<std::string, Tally<std::string>> by_model;
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (!port.firmware.empty()) by_model[port.model].add(port.firmware, ranks);
  });
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    const std::string usual = by_model[port.model].usual();
    if (port.firmware.empty() || port.firmware == usual) return;
    report.add({.severity = Severity::note,
                .port = port.label(),
                .message = fmt::format("{} has firmware {}; like cards have {}", port.label(), port.firmware, usual),
                .observed = port.firmware,
                .expected = usual,
                .remedy = "bring cards of one model to one firmware release"},
               ranks);
  });
}

}  // namespace

constinit const Check checks::firmware_differs{
    .code = "firmware-differs", .raises = Raises::notes, .on_nodes = judge_firmware};

}  // namespace fabric_check
