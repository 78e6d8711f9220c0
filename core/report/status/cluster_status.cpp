#include "core/report/status/cluster_status.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "core/base/text.hpp"
#include "core/policy/drains/excuses.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/ledger/records.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t faults_that_repeat = 3;
constexpr std::size_t longest_host_list = 40;  // Further nodes get another row.

void add_node_items(const PoolNode& node, std::int64_t counted_from, std::vector<StatusItem>& items) {
  const bool drained = node.drained_by_us();
  if (drained) {
    const std::size_t observed = node.reason.find(": ", message_prefix.size());
    items.push_back({.trouble = Trouble::drained,
                     .nodes = node.name,
                     .part = node.our_port(),
                     .code = std::string{node.our_check()->code},
                     .since = node.reason_time,
                     .detail = (observed == std::string::npos ? "" : node.reason.substr(observed + 2)) +
                               (node.down ? "; it is down too" : "")});
  }
  Marks faults;
  for (const Mark& mark : node.marks()) {
    if (node.vacant && mark.shows_open_fault()) continue;
    const auto add = [&](Trouble trouble, const std::string& nodes, const std::string& detail) {
      items.push_back({.trouble = trouble,
                       .nodes = nodes,
                       .part = mark.port,
                       .code = mark.code,
                       .since = mark.time,
                       .detail = detail});
    };
    if (mark.kind == marks::suspect) add(Trouble::suspect_switch, mark.subject, "no RDMA gets past it");
    if (mark.kind == marks::degraded) add(Trouble::degraded, node.name, "no traffic has passed on it since");
    if (mark.kind == marks::faulty && !drained) {
      const auto excuse = from_name<Excuse>(mark.subject);
      add(Trouble::faulty, node.name, excuse ? std::string{"not drained: "} + words_for(*excuse) : "not drained");
    }
    if (mark.kind == marks::would_drain && !drained)
      add(Trouble::would_drain, node.name, "left in service by mode observe");
    if (mark.kind == marks::probation && node.in_service())
      add(Trouble::probation, node.name, "resumed, and not yet tried");
    if (mark.kind == marks::fault && mark.time >= counted_from) faults.push_back(mark);
  }
  if (faults.size() < faults_that_repeat) return;
  const Mark& last = faults.back();
  items.push_back({Trouble::repeat, node.name, last.port, last.code, last.time, 0, static_cast<int>(faults.size()),
                   fmt::format("{} faults; this is the latest", faults.size())});
}

std::optional<StatusItem> job_item(const JobRecord& job) {
  const JobNotes notes = JobNotes::parse(job.queued.admin_comment);
  const Marks refused = marks_of_kind(notes.rest.marks, marks::refused);
  if (notes.refusals == 0 || refused.empty()) return std::nullopt;
  // The gravest finding of the latest refusal.
  const Mark& mark =
      *std::find_if(refused.begin(), refused.end(), [&](const Mark& one) { return one.time == refused.back().time; });
  const bool held = is_held_by_us(job.queued);
  const char* now = job.running ? "running" : "ended";
  if (job.pending) now = held ? "until 'fabric-check release --all'" : "waiting";
  return StatusItem{held ? Trouble::held : Trouble::refused,
                    mark.subject,
                    mark.port,
                    mark.code,
                    mark.time,
                    job.id,
                    notes.refusals,
                    fmt::format("refusal {}; {}", notes.refusals, now)};
}

std::string counted(std::size_t count, Trouble trouble) {
  constexpr std::array words{"suspect switch", "drained",      "faulty",      "would be drained", "held job",
                             "degraded",       "on probation", "refused job", "repeat offender"};
  constexpr std::array plurals{"es", "", "", "", "s", "", "", "s", "s"};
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

}  // namespace

ClusterStatus cluster_status(const std::vector<PoolNode>& pool, const std::vector<JobRecord>& jobs,
                             const Config& config, std::int64_t now, std::optional<std::int64_t> since) {
  ClusterStatus status{now, config.mode, static_cast<int>(pool.size()),
                       allowed_drains(config.max_drained, static_cast<int>(pool.size()))};
  int used = 0;
  for (const PoolNode& node : pool) {
    if (!counts_against_budget(node, now)) continue;
    ++used;
    if (!node.drained_by_us()) status.lately_drained.push_back(node.name);
  }
  status.budget_left = std::max(0, status.budget - used);
  for (const PoolNode& node : pool) add_node_items(node, since.value_or(now - week_seconds), status.items);
  for (const JobRecord& job : jobs) {
    const std::optional<StatusItem> item = job_item(job);
    if (!item) continue;
    if (item->trouble == Trouble::held || (since ? item->since >= *since : job.pending)) {
      status.items.push_back(*item);
    } else if (!since) {
      ++status.unlisted_jobs;
    }
  }
  std::stable_sort(status.items.begin(), status.items.end(),
                   [](const StatusItem& a, const StatusItem& b) { return a.trouble < b.trouble; });
  return status;
}

std::string status_summary(const ClusterStatus& status) {
  // A node counts once, however many of its rails are degraded.
  std::map<Trouble, std::set<std::string>> subjects;
  for (const StatusItem& item : status.items) {
    const std::string& subject = item.trouble == Trouble::suspect_switch ? item.part : item.nodes;
    subjects[item.trouble].insert(item.job == 0 ? subject : std::to_string(item.job));
  }
  std::vector<std::string> counts;
  counts.reserve(subjects.size());
  for (const auto& [trouble, names] : subjects) counts.push_back(counted(names.size(), trouble));
  std::string line =
      fmt::format("{}{} nodes: {}; {} of {} drains left", message_prefix, status.nodes,
                  counts.empty() ? "no known fault" : join(counts, ", "), status.budget_left, status.budget);
  if (!status.lately_drained.empty()) line += ", counting the recent drain of " + fold_hosts(status.lately_drained);
  if (status.unlisted_jobs > 0)
    line += fmt::format("; {} earlier, listed with --since", counted(status.unlisted_jobs, Trouble::refused));
  if (status.mode != Mode::enforce) line += fmt::format("; mode is {}", name_of(status.mode));
  return line;
}

std::vector<Row> status_rows(const ClusterStatus& status) {
  struct Like {
    const StatusItem* first = nullptr;
    Hosts nodes;
    std::vector<std::uint32_t> jobs;
  };
  std::vector<Like> groups;
  std::map<Row, std::size_t> places;
  for (const StatusItem& item : status.items) {
    const bool folds_nodes = item.job == 0 && item.trouble != Trouble::suspect_switch;
    const Row key{std::string{name_of(item.trouble)},
                  folds_nodes ? "" : item.nodes,
                  item.part,
                  item.code,
                  item.job == 0 ? age_text(item.since, status.time) : "",
                  item.detail};
    const auto place = places.try_emplace(key, groups.size()).first;
    if (place->second < groups.size() && fold_hosts(groups[place->second].nodes).size() > longest_host_list)
      place->second = groups.size();
    if (place->second == groups.size()) groups.push_back({&item});
    if (folds_nodes) groups[place->second].nodes.push_back(item.nodes);
    if (item.job != 0) groups[place->second].jobs.push_back(item.job);
  }
  std::vector<Row> rows{{"STATE", "NODES", "PORT OR SWITCH", "FINDING", "AGE", "DETAIL"}};
  for (const auto& [item, nodes, jobs] : groups) {
    rows.push_back({std::string{name_of(item->trouble)}, nodes.empty() ? item->nodes : fold_hosts(nodes),
                    item->part.empty() ? "-" : item->part, item->code.empty() ? "-" : item->code,
                    age_text(item->since, status.time), (jobs.empty() ? "" : jobs_text(jobs)) + item->detail});
  }
  return rows;
}

Lines status_lines(const ClusterStatus& status) {
  Lines lines = status.items.empty() ? Lines{} : aligned(status_rows(status));
  lines.push_back(status_summary(status));
  return lines;
}

}  // namespace fabric_check
