// A port's error counters rise faster than a healthy link's.
#include <fmt/format.h>

#include <set>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

// A link that goes down also causes a burst of errors. Leave those out, because they show no further fault.
std::vector<CounterEvent> apart_from_drops(std::vector<CounterEvent> events) {
  std::set<std::int64_t> drop_times;
  for (const CounterEvent& event : events) {
    if (contains(drop_counters, event.counter)) drop_times.insert(event.time);
  }
  std::erase_if(events, [&](const CounterEvent& event) { return drop_times.contains(event.time); });
  return events;
}

void judge_errors(const PortEvents& own, Report& report) {
  const std::vector<CounterEvent> events = apart_from_drops(own.events);
  std::vector<std::string> observed;
  std::vector<std::string> expected;
  for (const auto& [counter, per_hour] : error_allowances) {
    const double increase = recent_increase(events, counter, own.now, error_window_seconds);
    if (increase <= per_hour) continue;
    observed.push_back(fmt::format("{} +{:.0f}", counter, increase));
    expected.push_back(fmt::format("{} at most +{:.0f}", counter, per_hour));
  }
  if (observed.empty()) return;
  report.add({.port = own.port,
              .message = fmt::format("{} had link errors in the last hour: {}", own.port, join(observed, ", ")),
              .observed = join(observed, ", "),
              .expected = join(expected, ", ") + " an hour",
              .remedy = "clean, reseat or replace its cable and transceivers"});
}

}  // namespace

constinit const Check checks::link_errors{.code = "link-errors",
                                          .drain_on_request = Drain{DrainWhen::now, Returns::after_passes},
                                          .on_counters = judge_errors};

}  // namespace fabric_check
