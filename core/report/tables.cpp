#include "core/report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_figure_columns = 12;
constexpr std::size_t max_matrix_nodes = 64;

using PairTable = std::map<std::pair<int, int>, const PairFigure*>;

// "rail 0 (mlx5_0:1)"
std::string rail_name(const Verdict& verdict, int rail) {
  constexpr std::size_t most_labels = 3;
  std::vector<std::string> labels;
  for (const auto& [node, ranks] : verdict.nodes) {
    for (const PortStatus& port : node.ports) {
      if (port.rail == rail && !contains(labels, port.label())) labels.push_back(port.label());
    }
  }
  if (labels.size() > most_labels) {
    labels.resize(most_labels);
    labels.emplace_back("another");
  }
  return fmt::format("rail {}", rail) + (labels.empty() ? "" : " (" + printable(join(labels, " or ")) + ")");
}

std::vector<Row> matrix_rows(const PairTable& pairs, const Hosts& hosts, double best) {
  const std::size_t size = std::min(hosts.size(), max_matrix_nodes);
  const bool with_figures = size <= max_figure_columns;
  std::vector<Row> rows;
  if (with_figures) {
    rows.push_back(hosts);
    rows.front().insert(rows.front().begin(), "");
  }
  for (std::size_t from = 0; from < size; ++from) {
    Row& row = rows.emplace_back(Row{hosts[from]});
    if (!with_figures) row.emplace_back();
    for (std::size_t to = 0; to < size; ++to) {
      const auto found = pairs.find({from, to});
      const PairFigure* pair = found == pairs.end() ? nullptr : found->second;
      if (with_figures) {
        row.push_back(pair == nullptr ? "-" : fmt::format("{:.3g} / {:.1f}", pair->gbps, pair->latency_us));
      } else {
        row.back() += pair == nullptr ? '-' : static_cast<char>('0' + std::clamp(10 * pair->gbps / best, 0.0, 9.0));
      }
    }
  }
  return rows;
}

}  // namespace

Lines aligned(std::vector<Row> rows) {
  std::vector<std::size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i], i + 1 == row.size() ? 400 : 100);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  Lines lines;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return lines;
}

Lines port_table(const Grouped<Settlement>& nodes, const Hosts& hosts) {
  std::vector<Row> rows{{"NODE", "PORT", "FABRIC", "STATE", "Gb/s", "USABLE", "RAIL", "NETWORK", "ROLE", "WHY"}};
  for (const auto& [node, ranks] : nodes) {
    const std::string names = fold_hosts(hosts_of(hosts, ranks));
    if (node.outlined) {
      rows.push_back({names, "-", "-", "-", "-", "-", "-", "-", "-", "each node has its own in its report"});
    } else if (node.ports.empty()) {
      rows.push_back({names, "none", "tcp", "-", "-", "-", "-"});
    }
    for (const PortStatus& port : node.ports) {
      const auto place = rank_of(node.usable, port.label());
      // A result of the first release has no numbers.
      const std::optional<int> rail = port.rail ? port.rail : place;
      const bool rated = port.state >= PortState::init && port.rate_gbps > 0;
      rows.push_back({names, port.label(), std::string{name_of(port.fabric)}, std::string{name_of(port.state)},
                      rated ? fmt::format("{:g}", port.rate_gbps) : "-", place ? "yes" : "no",
                      rail ? std::to_string(*rail) : "-"});
      if (!port.network.empty())
        rows.back().insert(rows.back().end(), {port.network, std::string{name_of(port.role)}, port.why});
    }
  }
  return aligned(rows);
}

Lines measured_table(const std::vector<MeasuredPort>& ports, const Hosts& hosts) {
  if (ports.empty()) return {};
  const auto figure = [](double value) { return value > 0 ? fmt::format("{:.3g}", value) : "-"; };
  const auto known = [](const std::string& text) { return text.empty() ? "-" : text; };
  std::vector<Row> rows{{"NODE", "PORT", "Gb/s", "TO ITSELF", "ROUND TRIP", "FIRMWARE", "SERIAL", "SWITCH PORT"}};
  for (const MeasuredPort& port : ports) {
    if (port.rank < 0 || port.rank >= std::ssize(hosts)) continue;
    rows.push_back({hosts[port.rank], port.detail.label, figure(port.gbps), figure(port.loopback_gbps),
                    port.latency_us > 0 ? fmt::format("{:.1f} us", port.latency_us) : "-", known(port.detail.firmware),
                    known(port.detail.serial), known(port.detail.far_end.switch_port())});
  }
  return aligned(rows);
}

Lines pair_matrices(const Verdict& verdict, const Hosts& hosts) {
  std::map<int, PairTable> rails;
  for (const PairFigure& figure : verdict.figures) {
    if (figure.from == figure.to) continue;
    const PairFigure*& best = rails[figure.rail][{figure.from, figure.to}];
    if (best == nullptr || figure.gbps > best->gbps) best = &figure;
  }
  Lines lines;
  for (const auto& [rail, pairs] : rails) {
    double best = 1e-9;
    for (const auto& [ends, figure] : pairs) best = std::max(best, figure->gbps);
    lines.push_back(
        hosts.size() <= max_figure_columns
            ? fmt::format("{}, from row to column: Gb/s / round trip in microseconds", rail_name(verdict, rail))
            : fmt::format("{}, from row to column: tenths of the best pair's {:.3g} Gb/s", rail_name(verdict, rail),
                          best));
    for (const std::string& line : aligned(matrix_rows(pairs, hosts, best))) lines.push_back("  " + line);
  }
  return lines;
}

}  // namespace fabric_check
