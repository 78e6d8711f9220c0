#include "core/report/status/status_page.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <span>

#include "core/base/text.hpp"
#include "core/report/status/rail_grid.hpp"
#include "core/report/status/status_rows.hpp"

namespace fabric_check {
namespace {

// Above this, a node is a thin line without its name.
constexpr std::size_t most_named_nodes = 128;
constexpr std::size_t most_listed_switch_ports = 3;
// The rest are folded away, so that the grid is near the top.
constexpr std::size_t most_open_rows = 10;

constexpr std::string_view page_style = R"(
body{font:14px/1.4 system-ui,sans-serif;color:#1c2430;background:#f4f6f8;margin:0;padding:20px 24px}
h1{font-size:20px;margin:0}h2{font-size:15px;margin:18px 0 6px}p{margin:4px 0}small{color:#566173;font-weight:400}
h3{font-size:12px;margin:0 0 2px;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
table{border-collapse:collapse;background:#fff;border:1px solid #d5dae1;width:100%;font-size:13px}
th,td{text-align:left;vertical-align:top;padding:4px 8px;border-bottom:1px solid #e6e9ee}th{font-size:11px;color:#566173}
td:nth-child(2){overflow-wrap:anywhere;min-width:9em}td:nth-child(n+3):nth-child(-n+6){white-space:nowrap}
summary{cursor:pointer;margin:6px 0}
span{display:inline-block;border-radius:3px;padding:0 6px;font-size:12px;white-space:nowrap;background:#d3e3fb;color:#173a73}
.incident,.switch,.drained,.faulty,.error,.held{background:#b3261e;color:#fff}
span.would-drain,span.degraded,span.warning{background:#f5c04a;color:#3d2a00}.unchecked{background:#dfe3e8;color:#3d4654}
main{display:flex;flex-wrap:wrap;gap:8px;align-items:start}
section{background:#fff;border:1px solid #d5dae1;border-radius:6px;padding:6px;width:260px}.cut{border-color:#b3261e}
section div{display:flex;gap:1px;height:17px;margin-top:1px;font-size:12px}
section b{flex:0 0 96px;font-weight:400;overflow:hidden;text-overflow:ellipsis;white-space:nowrap}
section i{flex:1;font-style:normal;text-align:center;color:#566173}p i{display:inline-block;width:12px;height:12px;margin:0 4px -1px 0}
.many{gap:4px}.many section{width:64px;padding:3px}.many h3{font-size:10px}
.many section div{height:3px;margin:0;font-size:8px}.many section h3+div{height:12px}
i.ok{background:#74c48b}i.warning{background:#f5b820}i.lost{background:#a3150d}
i.unknown{background:repeating-linear-gradient(135deg,#aab2bd 0 2px,#e3e6ea 2px 4px)}
)";

constexpr std::string_view page_legend =
    R"(<p><i class="ok"></i>no known fault &emsp;<i class="warning"></i>warning &emsp;<i class="lost"></i>lost &emsp;)"
    R"(<i class="unknown"></i>not known &emsp;<small>A row is a node, and a column a rail. Point at a row for more.</small></p>)";

std::string html(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    safe += contains(std::string_view{"&<>\"'"}, c) ? fmt::format("&#{};", static_cast<int>(c)) : std::string{c};
  }
  return safe;
}

// An age would be false by the time that the page is read.
std::string zoned_time(std::int64_t time) {
  const std::time_t moment = time;
  std::tm local{};
  localtime_r(&moment, &local);
  return time == 0 ? "" : fmt::format("{:%F %R %Z}", local);
}

std::string switch_ports_html(const std::vector<std::string>& switch_ports) {
  std::vector<std::string> lines;
  for (const std::string& one : std::span{switch_ports}.first(std::min(switch_ports.size(), most_listed_switch_ports)))
    lines.push_back(html(one));
  if (lines.size() < switch_ports.size())
    lines.push_back(fmt::format("and {} more", switch_ports.size() - lines.size()));
  return join(lines, "<br>");
}

std::string rows_html(std::span<const StatusRow> rows, const PageFacts& facts) {
  std::string text =
      "<table><tr><th>STATE</th><th>NODES</th><th>PORT OR SWITCH</th><th>FINDING</th><th>SINCE</th>"
      "<th>SWITCH PORT</th><th>DETAIL</th><th>REMEDY</th></tr>\n";
  for (const StatusRow& row : rows) {
    std::vector<std::string> codes;
    std::vector<std::string> remedies;
    for (const std::string& code : row.codes) {
      codes.push_back(html(code));
      remedies.push_back(html(facts.remedy_of(code)));
    }
    text += fmt::format(R"(<tr><td><span class="{0}">{0}</span></td><td>{1}</td></tr>)"
                        "\n",
                        row.state,
                        join({html(row.nodes), html(row.part), join(codes, "<br>"), zoned_time(row.since),
                              switch_ports_html(row.switch_ports), html(row.detail), join(remedies, "<br>")},
                             "</td><td>"));
  }
  return text + "</table>\n";
}

std::string troubles_html(const ClusterStatus& status, const PageFacts& facts) {
  const std::vector<StatusRow> rows = status_rows(status);
  if (rows.empty()) return "";
  const std::span<const StatusRow> rest = std::span{rows}.subspan(std::min(rows.size(), most_open_rows));
  std::string text = "<h2>Worst first</h2>\n" + rows_html(std::span{rows}.first(rows.size() - rest.size()), facts);
  if (rest.empty()) return text;
  return text + fmt::format("<details><summary>{} more</summary>{}</details>\n", rest.size(), rows_html(rest, facts));
}

std::string group_html(const GridGroup& group, bool names_nodes) {
  Hosts names;
  std::size_t columns = 0;
  std::string rows;
  for (const GridNode& node : group.nodes) {
    names.push_back(node.name);
    columns = std::max(columns, node.rails.size());
    rows += fmt::format(R"(<div title="{}: {}">)", html(node.name), html(node.words));
    if (names_nodes) rows += "<b>" + html(node.name) + "</b>";
    for (const Shade shade : node.rails) rows += fmt::format(R"(<i class="{}"></i>)", name_of(shade));
    rows += "</div>";
  }
  std::string numbers = names_nodes ? "<b></b>" : "";
  for (std::size_t rail = 0; rail < columns; ++rail)
    numbers += fmt::format("<i>{}</i>", columns > 1 ? std::to_string(rail) : "all rails");
  const std::string hosts = html(fold_hosts(names));
  return fmt::format(R"(<section{}><h3 title="{}">{}</h3><div>{}</div>{}</section>)"
                     "\n",
                     group.suspect.empty() ? "" : R"( class="cut")", hosts,
                     group.name.empty() ? hosts : html(group.name), numbers, rows);
}

}  // namespace

std::string status_page(const ClusterStatus& status, const std::vector<PoolNode>& pool, const PageFacts& facts) {
  const bool names_nodes = pool.size() <= most_named_nodes;
  std::string grid;
  for (const GridGroup& group : rail_grid(status, pool, facts.tree)) grid += group_html(group, names_nodes);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Fabric of {0}</title><style>{1}</style></head><body>
<h1>Fabric of {0} <small>as of {2}</small></h1>
<p>{3}</p>
{4}<h2>Nodes by rails</h2>{5}
<main{6}>
{7}</main></body></html>
)",
                     html(facts.cluster), page_style, zoned_time(status.time),
                     html(status_summary(status).substr(message_prefix.size())), troubles_html(status, facts),
                     page_legend, names_nodes ? "" : R"( class="many")", grid);
}

}  // namespace fabric_check
