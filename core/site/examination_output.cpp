#include "core/site/examination_output.hpp"

#include <fmt/format.h>

#include <set>

#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/policy/pool_node.hpp"
#include "core/report/json_text.hpp"
#include "core/report/tables.hpp"

namespace fabric_check {
namespace {

enum class LastCheck { recent, old, never };

LastCheck last_check_of(const Installation& installation, std::int64_t now) {
  constexpr std::int64_t hour = 3600;
  if (installation.last_check == 0) return LastCheck::never;
  return now - installation.last_check < hour ? LastCheck::recent : LastCheck::old;
}

// "5s to 2m ago"
std::string last_checks_text(const Examination& examination, const RankSet& ranks, std::int64_t now) {
  std::set<std::int64_t> times;
  for (const int rank : ranks.list()) times.insert(examination.nodes[rank].installation->last_check);
  if (times.contains(0)) return "never";
  const std::string newest = age_text(*times.rbegin(), now);
  const std::string oldest = age_text(*times.begin(), now);
  return (newest == oldest ? newest : newest + " to " + oldest) + " ago";
}

Document examined_node_json(const ExaminedNode& node) {
  const Installation installation = node.installation.value_or(Installation{});
  Document json{{"name", node.name}, {"error", node.installation ? Document{} : Document(node.installation.error())}};
  for (const InstalledPart& part : installed_parts) {
    const std::string& value = installation.*part.value;
    json[part.name] = value.empty() ? Document{} : Document(value);
  }
  json["last_check"] = installation.last_check == 0 ? Document{} : Document(installation.last_check);
  json["differs"] = node.differs;
  return json;
}

}  // namespace

Lines installation_table(const Examination& examination, std::int64_t now) {
  Grouped<std::pair<Row, LastCheck>> groups;
  for (int rank = 0; rank < std::ssize(examination.nodes); ++rank) {
    const Result<Installation>& installation = examination.nodes[rank].installation;
    if (!installation) continue;
    Row parts;
    for (const InstalledPart& part : installed_parts) {
      const std::string& value = (*installation).*part.value;
      parts.push_back(value.empty() ? "-" : value);
    }
    add_to(groups, {parts, last_check_of(*installation, now)}, RankSet::of(rank));
  }
  const Hosts hosts = examination.hosts();
  // A host list can be long, and only the last column may be.
  std::vector<Row> rows{{"VERSION", "SETTINGS", "SCRIPTS", "PLUGIN", "LAST CHECK", "NODES"}};
  for (const auto& [kind, ranks] : groups) {
    Row& row = rows.emplace_back(kind.first);
    const bool runs_no_jobs = examination.nodes[ranks.list().front()].installation->scripts.empty();
    row.push_back(runs_no_jobs ? "-" : last_checks_text(examination, ranks, now));
    row.push_back(fold_hosts(hosts_of(hosts, ranks)));
  }
  return aligned(rows);
}

Lines remark_lines(const Examination& examination, const Style& style) {
  const Hosts hosts = examination.hosts();
  Lines lines;
  for (const auto& [remark, ranks] : examination.remarks) {
    const Colour colour =
        std::array{Colour::green, Colour::yellow, Colour::red}.at(static_cast<std::size_t>(remark.level));
    const std::string nodes = hosts.size() > 1 ? fold_hosts(hosts_of(hosts, ranks)) + ": " : "";
    lines.push_back(painted(fmt::format("{:8}", name_of(remark.level)), colour, style) + nodes +
                    printable(remark.text));
    if (!remark.fix.empty()) lines.push_back("        " + printable(remark.fix));
  }
  const std::ptrdiff_t problems = examination.problems();
  const std::ptrdiff_t unreached = examination.unreached();
  lines.push_back(fmt::format("{}{}{}", message_prefix,
                              problems == 0 ? "no problems" : fmt::format("{} problem(s)", problems),
                              unreached == 0 ? "" : fmt::format("; {} node(s) not reached", unreached)));
  return lines;
}

std::string examination_json(const Examination& examination, std::int64_t now) {
  const Hosts hosts = examination.hosts();
  Document json{{"schema", 1},
                {"time", now},
                {"problems", examination.problems()},
                {"remarks", Document::array()},
                {"nodes", Document::array()}};
  for (const auto& [remark, ranks] : examination.remarks) {
    json["remarks"].push_back({{"level", name_of(remark.level)},
                               {"nodes", fold_hosts(hosts_of(hosts, ranks))},
                               {"text", remark.text},
                               {"fix", remark.fix}});
  }
  for (const ExaminedNode& node : examination.nodes) json["nodes"].push_back(examined_node_json(node));
  return document_text(json);
}

}  // namespace fabric_check
