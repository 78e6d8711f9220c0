// Cards of one model have different firmware.
#include <fmt/format.h>

#include "core/base/tally.hpp"
#include "core/checks/check.hpp"
#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

Finding other_firmware(Severity severity, const std::string& port, const std::string& own, const std::string& usual) {
  return {.severity = severity,
          .port = port,
          .message = fmt::format("{} has firmware {}; identical cards have {}", port, own, usual),
          .observed = own,
          .expected = usual,
          .remedy = "bring cards of one model to one firmware release"};
}

void judge_firmware(const JobNodes& job, Report& report) {
  std::map<std::string, Tally<std::string>> by_model;
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    if (!port.firmware.empty()) by_model[port.model].add(port.firmware, ranks);
  });
  job.for_each_ready_port([&](const PortView& port, const RankSet& ranks) {
    const std::string usual = by_model[port.model].usual();
    if (!port.firmware.empty() && port.firmware != usual)
      report.add(other_firmware(Severity::note, port.label(), port.firmware, usual), ranks);
  });
}

// Whoever asks for `full` wants to hear of the one card that an upgrade missed.
void judge_odd_firmware(const JobPorts& job, Report& report) {
  const auto firmware = [](const PortDetail& port) { return port.firmware; };
  for_each_odd_port(job, firmware, [&](const MeasuredPort& port, const std::string& usual) {
    report.add(other_firmware(Severity::warning, port.detail.label, port.detail.firmware, usual),
               RankSet::of(port.rank));
  });
}

}  // namespace

constinit const Check checks::firmware_differs{
    .code = "firmware-differs", .raises = Raises::notes, .on_nodes = judge_firmware, .on_details = judge_odd_firmware};

}  // namespace fabric_check
