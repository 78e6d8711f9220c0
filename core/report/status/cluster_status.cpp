#include "core/report/status/cluster_status.hpp"

#include <fmt/format.h>

#include <map>
#include <span>

#include "core/base/text.hpp"
#include "core/policy/drains/excuses.hpp"
#include "core/policy/jobs/refusal_count.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/records/finding_marks.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t faults_that_repeat = 3;

Trouble trouble_of_finding(const Mark& mark) {
  if (mark.code == checks::settings_invalid.code || mark.code == checks::check_incomplete.code)
    return Trouble::unchecked;
  if (mark.kind == marks::warning) return Trouble::warning;
  return mark.kind == marks::lost ? Trouble::degraded : Trouble::error;
}

class NodeItems {
 public:
  NodeItems(const PoolNode& node, std::int64_t now, std::vector<StatusItem>& items)
      : node_(node), now_(now), items_(items) {}

  void add_all(std::int64_t counted_from) {
    if (node_.drained_by_us()) add_drain();
    for (const Mark& mark : marks_of_kind(marks_, marks::suspect)) {
      items_.push_back(
          {Trouble::suspect_switch, mark.subject, mark.port, mark.code, mark.time, 0, 0, "no RDMA gets past it"});
    }
    if (node_.vacant) return;
    for (const Mark& mark : marks_) {
      if (mark.shows_open_fault()) add_fault(mark);
    }
    for (const Mark& mark : marks_) {
      if (mark.shows_finding()) add_finding(mark);
    }
    add_interruptions();
    add_repeat(counted_from);
  }

 private:
  StatusItem& add(Trouble trouble, const Mark& mark, const std::string& detail) {
    return items_.emplace_back(StatusItem{.trouble = trouble,
                                          .nodes = node_.name,
                                          .part = mark.port,
                                          .code = mark.code,
                                          .since = mark.time,
                                          .detail = detail,
                                          .rail = mark.port.empty() ? std::nullopt : rank_of(rails_, mark.port),
                                          .switch_port = switch_port_in(marks_, mark.port)});
  }

  void add_drain() {
    const std::size_t observed = node_.reason.find(": ", message_prefix.size());
    add(Trouble::drained,
        {.time = node_.reason_time, .code = std::string{node_.our_check()->code}, .port = node_.our_port()},
        (observed == std::string::npos ? "" : node_.reason.substr(observed + 2)) +
            (node_.down ? "; Slurm also has the node as down" : ""));
  }

  void add_fault(const Mark& mark) {
    if (mark.kind == marks::degraded) {
      add(Trouble::degraded, mark,
          is_relinked(marks_, mark.port) ? "its link is back; a job or a test has yet to pass on it"
                                         : "no traffic has passed on it since");
    }
    if (mark.kind == marks::probation && node_.in_service())
      add(Trouble::probation, mark, "resumed, and not yet tried");
    if (node_.drained_by_us()) return;
    if (mark.kind == marks::faulty) {
      const auto excuse = from_name<Excuse>(mark.subject);
      add(Trouble::faulty, mark, excuse ? std::string{"not drained: "} + words_for(*excuse) : "not drained");
    }
    if (mark.kind == marks::would_drain) add(Trouble::would_drain, mark, "left in service by mode observe");
  }

  // The item that says the node as a whole has that fault, or is to be tried for it. Null if there is none.
  StatusItem* ruled_on(const Mark& finding) {
    constexpr std::array of_the_whole_node{Trouble::drained, Trouble::faulty, Trouble::would_drain, Trouble::probation};
    for (StatusItem& item : std::span{items_}.subspan(first_)) {
      if (contains(of_the_whole_node, item.trouble) && symptom_of(item.code) == symptom_of(finding.code)) return &item;
    }
    return nullptr;
  }

  void add_finding(const Mark& mark) {
    for (const std::string& port : ports_in(mark.port)) {
      const Mark one{mark.kind, mark.time, mark.code, port};
      if (StatusItem* ruled = ruled_on(mark)) {
        if (!port.empty() && !contains(ruled->ports(), port)) ruled->other_ports.push_back(port);
      } else if (node_.under_maintenance) {
        add(Trouble::warning, one, mark.subject + "; under maintenance");
      } else {
        add(trouble_of_finding(mark), one, mark.subject);
      }
    }
  }

  void add_interruptions() {
    std::map<std::string, Marks> by_port;
    for (const Mark& mark : marks_of_kind(marks_, marks::interrupted)) {
      if (now_ - mark.time <= week_seconds) by_port[mark.port].push_back(mark);
    }
    for (const auto& [port, own] : by_port) {
      if (own.size() < interruptions_that_repeat) continue;
      add(Trouble::repeat, own.back(),
          fmt::format("it has interrupted jobs {} and {} within a week, so the node goes last", own.front().subject,
                      own.back().subject))
          .count = static_cast<int>(own.size());
    }
  }

  void add_repeat(std::int64_t counted_from) {
    Marks faults = marks_of_kind(marks_, marks::fault);
    std::erase_if(faults, [&](const Mark& mark) { return mark.time < counted_from; });
    if (faults.size() < faults_that_repeat) return;
    add(Trouble::repeat, faults.back(), fmt::format("{} faults; this is the latest", faults.size())).count =
        static_cast<int>(faults.size());
  }

  const PoolNode& node_;
  std::int64_t now_;
  std::vector<StatusItem>& items_;
  std::size_t first_ = items_.size();
  Marks marks_ = node_.marks();
  std::vector<std::string> rails_ = rails_in(marks_);
};

std::optional<StatusItem> job_item(const JobRecord& job) {
  const JobNotes notes = JobNotes::parse(job.queued.admin_comment);
  const Marks refused = marks_of_kind(notes.rest.marks, marks::refused);
  if (notes.refusals == 0 || refused.empty()) return std::nullopt;
  // The most severe finding of the latest refusal.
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

// Nothing unless incidents account for all of its ports. Of several, it gives the widest.
std::optional<std::size_t> incident_of(const StatusItem& item, const std::vector<Symptom>& symptoms,
                                       const std::vector<Incident>& incidents,
                                       const std::vector<std::size_t>& own_incidents) {
  if (!item.is_of_one_node() || item.trouble > Trouble::warning) return std::nullopt;
  std::size_t widest = incidents.size();
  for (const std::string& port : item.ports()) {
    const auto symptom = std::ranges::find_if(symptoms, [&](const Symptom& one) {
      return one.port == port && symptom_of(one.code) == symptom_of(item.code);
    });
    if (symptom == symptoms.end()) return std::nullopt;
    const auto found =
        std::ranges::find_if(own_incidents, [&](std::size_t index) { return incidents[index].has_symptom(*symptom); });
    if (found == own_incidents.end()) return std::nullopt;
    widest = std::min(widest, *found);
  }
  return widest;
}

void add_node_items(const std::vector<PoolNode>& pool, std::int64_t counted_from, ClusterStatus& status) {
  std::map<std::string_view, std::vector<std::size_t>> incidents_of;
  for (std::size_t index = 0; index < status.incidents.size(); ++index) {
    for (const std::string& node : status.incidents[index].nodes) incidents_of[node].push_back(index);
  }
  for (const PoolNode& node : pool) {
    const std::size_t first = status.items.size();
    NodeItems{node, status.time, status.items}.add_all(counted_from);
    const auto own = incidents_of.find(node.name);
    if (own == incidents_of.end()) continue;
    const std::vector<Symptom> symptoms = symptoms_of(node);
    for (StatusItem& item : std::span{status.items}.subspan(first))
      item.incident = incident_of(item, symptoms, status.incidents, own->second);
  }
}

}  // namespace

std::vector<std::string> StatusItem::ports() const {
  std::vector<std::string> all = ports_in(part);
  all.insert(all.end(), other_ports.begin(), other_ports.end());
  return all;
}

ClusterStatus cluster_status(const std::vector<PoolNode>& pool, const std::vector<JobRecord>& jobs,
                             const Config& config, std::int64_t now, std::optional<std::int64_t> since,
                             const SwitchTree& tree) {
  ClusterStatus status{now, config.mode, static_cast<int>(pool.size()),
                       allowed_drains(config.max_drained, static_cast<int>(pool.size()))};
  int used = 0;
  for (const PoolNode& node : pool) {
    if (const std::int64_t swept = node.swept()) status.swept[node.name] = swept;
    if (!counts_against_budget(node, now)) continue;
    ++used;
    if (!node.drained_by_us()) status.lately_drained.push_back(node.name);
  }
  status.budget_left = std::max(0, status.budget - used);
  status.incidents = find_incidents(pool, config.max_drained, tree);
  add_node_items(pool, since.value_or(now - week_seconds), status);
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

ClusterStatus narrowed(ClusterStatus status, const std::set<std::string>& nodes) {
  const auto is_named = [&](const std::string& node) { return nodes.contains(node); };
  status.nodes = static_cast<int>(nodes.size());
  status.unlisted_jobs = 0;
  std::erase_if(status.swept, [&](const auto& node) { return !is_named(node.first); });
  std::erase_if(status.items, [&](const StatusItem& item) {
    return std::ranges::none_of(expand_hosts(item.nodes).value_or(Hosts{}), is_named);
  });
  const std::vector<Incident> all = std::exchange(status.incidents, {});
  std::map<std::size_t, std::size_t> places;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (std::ranges::none_of(all[index].nodes, is_named)) continue;
    places[index] = status.incidents.size();
    status.incidents.push_back(all[index]);
  }
  for (StatusItem& item : status.items) {
    if (item.incident) item.incident = places.at(*item.incident);
  }
  return status;
}

}  // namespace fabric_check
