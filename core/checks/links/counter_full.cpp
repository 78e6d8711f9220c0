// An error counter is stuck at its ceiling, so the worst link would show no rise.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

// The errors may be years old, and of a cable that is long gone, so this is only a note.
void judge_full_counters(const Host& host, Report& report) {
  for (const Port* port : host.used_ports) {
    const auto own = host.counters.ports.find(port->label());
    if (own == host.counters.ports.end() || !traits_of(port->fabric).has_subnet_manager()) continue;
    std::vector<std::string> full;
    for (const auto& [counter, value] : own->second) {
      if (is_at_ceiling(counter, value)) full.push_back(fmt::format("{} {}", counter, value));
    }
    if (full.empty()) continue;
    report.add({.severity = Severity::note,
                .port = port->label(),
                .message = fmt::format("{} can count no more errors: {}", port->label(), join(full, ", ")),
                .observed = join(full, ", "),
                .expected = "counters below their ceiling",
                .remedy = "reset them with 'perfquery -R', and replace the cable if they rise again"});
  }
}

}  // namespace

constinit const Check checks::counter_full{
    .code = "counter-full", .raises = Raises::notes, .on_host = judge_full_counters};

}  // namespace fabric_check
