#include "core/report/metrics.hpp"

#include <fmt/core.h>

#include <map>

#include "core/base/text.hpp"
#include "core/policy/records/node_marks.hpp"

namespace fabric_check {
namespace {

// Samples by their labels, so that no series is written twice.
using Samples = std::map<std::string, double>;

std::string label(std::string_view name, std::string_view value) {
  std::string escaped;
  for (const char c : printable(value)) escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return fmt::format("{}=\"{}\"", name, escaped);
}

std::string family(std::string_view name, std::string_view type, std::string_view help, const Samples& samples) {
  std::string text = fmt::format("# HELP fabric_check_{0} {1}\n# TYPE fabric_check_{0} {2}\n", name, help, type);
  for (const auto& [labels, value] : samples) {
    text += fmt::format("fabric_check_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }
  return text;
}

}  // namespace

std::string metrics_text(const Verdict& verdict, int rank, const History& history, double seconds, std::int64_t now) {
  Samples totals;
  Samples latest;
  for (const char* name : names_of(Outcome{})) {
    const auto total = history.verdicts.find(name);
    totals[label("verdict", name)] = total == history.verdicts.end() ? 0 : static_cast<double>(total->second);
    latest[label("verdict", name)] = name == name_of(verdict.outcome) ? 1 : 0;
  }
  Samples active;
  Samples usable;
  Samples rates;
  if (const Settlement* own = value_of(verdict.nodes, rank)) {
    for (const PortStatus& port : own->ports) {
      const std::string labels =
          fmt::format("{},{},{}", label("device", port.device), label("port", std::to_string(port.number)),
                      label("fabric", name_of(port.fabric)));
      active[labels] = port.state == PortState::active ? 1 : 0;
      usable[labels] = contains(own->usable, port.label()) ? 1 : 0;
      rates[labels] = port.state == PortState::active ? port.rate_gbps * 1e9 / 8 : 0;
    }
  }
  Samples findings;
  for (const auto& [finding, ranks] : verdict.findings) {
    if (ranks.has(rank)) ++findings[label("code", finding.code) + "," + label("severity", name_of(finding.severity))];
  }
  Samples degraded;
  for (const Mark& mark : marks_of_kind(marks_of(history), marks::degraded)) {
    const std::size_t colon = mark.port.rfind(':');
    degraded[fmt::format("{},{},{}", label("device", mark.port.substr(0, colon)),
                         label("port", mark.port.substr(colon + 1)), label("code", mark.code))] =
        static_cast<double>(mark.time);
  }
  return family("verdicts_total", "counter", "Jobs that the prolog checked on this node.", totals) +
         family("drains_total", "counter", "Times that fabric-check drained this node.",
                {{"", static_cast<double>(history.drains)}}) +
         family("last_verdict", "gauge", "1 for the verdict of the latest check.", latest) +
         family("last_duration_seconds", "gauge", "How long the latest check took.", {{"", seconds}}) +
         family("last_timestamp_seconds", "gauge", "When the latest check ended.", {{"", static_cast<double>(now)}}) +
         family("findings", "gauge", "Findings about this node in the latest check.", findings) +
         family("degraded_rails", "gauge", "Rails that were lost, and have carried no traffic since.",
                {{"", static_cast<double>(degraded.size())}}) +
         family("port_degraded_since_seconds", "gauge", "When a degraded port was lost.", degraded) +
         family("port_active", "gauge", "1 if the port is Active.", active) +
         family("port_usable", "gauge", "1 if the latest check chose the port for jobs.", usable) +
         family("port_rate_bytes_per_second", "gauge", "The link's rate.", rates);
}

}  // namespace fabric_check
