#include "core/report/status/status_rows.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "core/base/text.hpp"
#include "core/policy/incidents/incident_words.hpp"
#include "core/report/tables.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t longest_host_list = 40;  // Further nodes get another row.
constexpr std::size_t most_listed_ports = 2;

using Items = std::vector<const StatusItem*>;

std::string counted(std::size_t count, Trouble trouble) {
  constexpr std::array words{"suspect switch", "drained",          "faulty",      "with errors",
                             "unchecked",      "would be drained", "held job",    "degraded",
                             "with warnings",  "on probation",     "refused job", "repeat offender"};
  constexpr std::array plurals{"es", "", "", "", "", "", "s", "", "", "", "s", "s"};
  const auto index = static_cast<std::size_t>(trouble);
  return fmt::format("{} {}{}", count, words.at(index), count == 1 ? "" : plurals.at(index));
}

std::string jobs_text(const std::vector<std::uint32_t>& jobs) {
  constexpr std::size_t most_listed = 4;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < std::min(jobs.size(), most_listed); ++i) ids.push_back(std::to_string(jobs[i]));
  const std::string more = jobs.size() > most_listed ? fmt::format(" and {} more", jobs.size() - most_listed) : "";
  return fmt::format("job{} {}{}: ", jobs.size() == 1 ? "" : "s", join(ids, ", "), more);
}

void add_once(std::vector<std::string>& all, const std::string& text) {
  if (!text.empty() && !contains(all, text)) all.push_back(text);
}

std::string short_host_list(const Hosts& nodes) {
  std::string list = fold_hosts(nodes);
  for (auto count = std::min<std::ptrdiff_t>(std::ssize(nodes), longest_host_list);
       list.size() > longest_host_list && count > 0; --count)
    list = fmt::format("{} and {} more", fold_hosts({nodes.begin(), nodes.begin() + count}), std::ssize(nodes) - count);
  return list;
}

StatusRow incident_row(const Incident& incident) {
  return {
      incident.loss == Loss::quality ? "warning" : "incident",
      short_host_list(incident.nodes),
      places_text(incident),
      {incident.code},
      incident.began,
      incident_text(incident) + (incident.drained.empty() ? "" : "; drained: " + short_host_list(incident.drained))};
}

// The items are those of one node, one switch or one job, the worst first. The row has yet to get its nodes.
StatusRow row_of(const Items& items) {
  const StatusItem& worst = *items.front();
  StatusRow row{.state = std::string{name_of(worst.trouble)}, .since = worst.since};
  std::vector<std::string> parts;
  std::vector<std::string> details;
  for (const StatusItem* item : items) {
    for (const std::string& port : item->ports()) add_once(parts, port);
    add_once(row.switch_ports, item->switch_port);
    std::string lead = item->trouble == worst.trouble ? "" : std::string{name_of(item->trouble)};
    if (item->code != worst.code) lead += (lead.empty() ? "" : " ") + item->code;
    add_once(details, lead.empty() ? item->detail : lead + ": " + item->detail);
    add_once(row.codes, item->code);
  }
  const std::size_t unlisted = parts.size() - std::min(parts.size(), most_listed_ports);
  parts.resize(parts.size() - unlisted);
  row.part = join(parts, ",") + (unlisted == 0 ? "" : fmt::format(" and {} more", unlisted));
  row.detail = join(details, "; ");
  return row;
}

// In the order of their worst items.
std::vector<Items> by_subject(const std::vector<StatusItem>& items) {
  std::vector<Items> subjects;
  std::map<std::string_view, std::size_t> places;
  for (const StatusItem& item : items) {
    if (item.incident) continue;
    const std::size_t place =
        item.is_of_one_node() ? places.try_emplace(item.nodes, subjects.size()).first->second : subjects.size();
    if (place == subjects.size()) subjects.emplace_back();
    subjects[place].push_back(&item);
  }
  return subjects;
}

struct LikeRows {
  StatusRow row;
  Trouble trouble = Trouble::drained;
  Hosts nodes;
  std::vector<std::uint32_t> jobs;
};

std::vector<LikeRows> folded(const std::vector<Items>& subjects) {
  std::vector<LikeRows> groups;
  std::map<Row, std::size_t> places;
  for (const Items& items : subjects) {
    const StatusItem& worst = *items.front();
    StatusRow row = row_of(items);
    if (!worst.is_of_one_node()) row.nodes = worst.nodes;
    std::size_t& place =
        places.try_emplace({row.state, row.nodes, row.part, join(row.codes, ","), row.detail}, groups.size())
            .first->second;
    if (place < groups.size() && fold_hosts(groups[place].nodes).size() > longest_host_list) place = groups.size();
    if (place == groups.size()) groups.push_back({row, worst.trouble});
    LikeRows& like = groups[place];
    like.row.since = std::min(like.row.since, row.since);
    for (const std::string& far_end : row.switch_ports) add_once(like.row.switch_ports, far_end);
    if (worst.is_of_one_node()) like.nodes.push_back(worst.nodes);
    if (worst.job != 0) like.jobs.push_back(worst.job);
  }
  return groups;
}

// "swept 5h ago", or "60 swept 2m to 5h ago".
std::string sweep_text(const ClusterStatus& status) {
  const auto by_time = [](const auto& a, const auto& b) { return a.second < b.second; };
  const auto [oldest, latest] = std::minmax_element(status.swept.begin(), status.swept.end(), by_time);
  const std::string least = age_text(latest->second, status.time);
  const std::string most = age_text(oldest->second, status.time);
  const std::string count =
      std::cmp_equal(status.swept.size(), status.nodes) ? "" : fmt::format("{} ", status.swept.size());
  return fmt::format("{}swept {} ago", count, least == most ? most : least + " to " + most);
}

Lines status_table(const ClusterStatus& status) {
  if (status.items.empty()) return {};
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  std::vector<Row> table{{"STATE", "NODES", "PORT OR SWITCH", "FINDING", "AGE", "DETAIL"}};
  for (const StatusRow& row : status_rows(status)) {
    table.push_back({row.state, row.nodes, or_dash(row.part), or_dash(join(row.codes, ",")),
                     age_text(row.since, status.time), row.detail});
  }
  return aligned(std::move(table));
}

}  // namespace

std::vector<StatusRow> status_rows(const ClusterStatus& status) {
  // An incident goes before all single nodes, or before all of their warnings.
  std::multimap<Trouble, StatusRow> ranked;
  for (const Incident& incident : status.incidents)
    ranked.emplace(incident.loss == Loss::quality ? Trouble::warning : Trouble::suspect_switch, incident_row(incident));
  for (auto [row, trouble, nodes, jobs] : folded(by_subject(status.items))) {
    if (!nodes.empty()) row.nodes = fold_hosts(nodes);
    if (!jobs.empty()) row.detail.insert(0, jobs_text(jobs));
    ranked.emplace(trouble, std::move(row));
  }
  std::vector<StatusRow> rows;
  rows.reserve(ranked.size());
  for (auto& [trouble, row] : ranked) rows.push_back(std::move(row));
  return rows;
}

std::string status_summary(const ClusterStatus& status) {
  // A node counts once, however many of its rails are degraded.
  std::map<Trouble, std::set<std::string>> subjects;
  for (const StatusItem& item : status.items) {
    const std::string& subject = item.trouble == Trouble::suspect_switch ? item.part : item.nodes;
    subjects[item.trouble].insert(item.job == 0 ? subject : std::to_string(item.job));
  }
  std::vector<std::string> counts;
  const auto incidents =
      std::ranges::count_if(status.incidents, [](const Incident& one) { return one.loss != Loss::quality; });
  if (incidents > 0) counts.push_back(fmt::format("{} incident{}", incidents, incidents == 1 ? "" : "s"));
  for (const auto& [trouble, names] : subjects) counts.push_back(counted(names.size(), trouble));
  std::string line = fmt::format("{}{} node{}: {}; {} more node{} may be drained", message_prefix, status.nodes,
                                 status.nodes == 1 ? "" : "s", counts.empty() ? "no known fault" : join(counts, ", "),
                                 status.budget_left == 0 ? "no" : std::to_string(status.budget_left),
                                 status.budget_left == 1 ? "" : "s");
  if (!status.lately_drained.empty()) line += ", counting the recent drain of " + fold_hosts(status.lately_drained);
  if (status.unlisted_jobs > 0)
    line += fmt::format("; {} earlier, listed with --since", counted(status.unlisted_jobs, Trouble::refused));
  if (!status.swept.empty()) line += "; " + sweep_text(status);
  if (status.mode != Mode::enforce) line += fmt::format("; mode is {}", name_of(status.mode));
  return line;
}

Lines status_lines(const ClusterStatus& status, const std::optional<Period>& period) {
  Lines lines = status_table(status);
  if (period) {
    if (!lines.empty()) lines.emplace_back();
    append(lines, period_lines(*period));
    lines.emplace_back();
  }
  lines.push_back(status_summary(status));
  return lines;
}

}  // namespace fabric_check
