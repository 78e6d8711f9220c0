#include "core/report/metrics.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"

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

std::string port_labels(const std::string& port) {
  const std::size_t colon = std::min(port.rfind(':'), port.size());
  return label("device", port.substr(0, colon)) + "," + label("port", port.substr(std::min(colon + 1, port.size())));
}

// Those of the latest check, and those that it could not show gone.
Samples finding_samples(const Verdict& verdict, int rank, const History& history) {
  Samples samples;
  std::set<std::pair<std::string, std::string_view>> shown;
  const auto add = [&](const std::string& code, Severity severity, const std::string& port) {
    shown.emplace(port, symptom_of(code));
    ++samples[fmt::format("{},{},{}", label("code", code), label("severity", name_of(severity)), port_labels(port))];
  };
  for (const auto& [finding, ranks] : verdict.findings) {
    for (const std::string& port : ranks.has(rank) ? ports_in(finding.port) : Hosts{})
      add(finding.code, finding.severity, port);
  }
  for (const PortRecord& record : history.ports) {
    for (const PortFinding& finding : record.findings) {
      if (finding.stands() && !shown.contains({record.label, symptom_of(finding.code)}))
        add(finding.code, finding.loss == Loss::node ? Severity::error : Severity::warning, record.label);
    }
  }
  return samples;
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
  Samples degraded;
  Samples errors;
  Samples drops;
  for (const PortRecord& record : history.ports) {
    const std::string port = port_labels(record.label);
    if (const OpenFault* fault = record.degrading_fault())
      degraded[port + "," + label("code", fault->code)] = static_cast<double>(fault->since);
    for (const auto& [counter, value] : record.counters)
      (contains(drop_counters, counter) ? drops : errors)[port + "," + label("counter", counter)] =
          static_cast<double>(value);
  }

  return family("verdicts_total", "counter", "Jobs that the prolog checked on this node.", totals) +
         family("drains_total", "counter", "Times that fabric-check drained this node.",
                {{"", static_cast<double>(history.drains)}}) +
         family("last_verdict", "gauge", "1 for the verdict of the latest check.", latest) +
         family("last_duration_seconds", "gauge", "How long the latest check took.", {{"", seconds}}) +
         family("last_timestamp_seconds", "gauge", "When the latest check ended.", {{"", static_cast<double>(now)}}) +
         family("findings", "gauge", "Findings about this node that still stand.",
                finding_samples(verdict, rank, history)) +
         family("degraded_rails", "gauge", "Rails that were lost, and have carried no traffic since.",
                {{"", static_cast<double>(degraded.size())}}) +
         family("port_degraded_since_seconds", "gauge", "When a degraded port was lost.", degraded) +
         family("port_errors_total", "counter", "The port's own error counters.", errors) +
         family("port_drops_total", "counter", "Times that the port has lost its link.", drops) +
         family("port_active", "gauge", "1 if the port is Active.", active) +
         family("port_usable", "gauge", "1 if the latest check chose the port for jobs.", usable) +
         family("port_rate_bytes_per_second", "gauge", "The link's rate.", rates);
}

}  // namespace fabric_check
