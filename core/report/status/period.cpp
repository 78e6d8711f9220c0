#include "core/report/status/period.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/policy/ledger/journal.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/report/tables.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_offenders = 5;

// The marks of a node's past, as the entries that its journal would have.
Marks entries_from_marks(const PoolNode& node, std::int64_t since) {
  Marks entries;
  for (const Mark& mark : node.marks()) {
    if (mark.time < since) continue;
    if (mark.kind == marks::drained)
      entries.push_back({std::string{journal::drained}, mark.time, mark.code, mark.port});
    if (mark.kind == marks::would_drain) entries.push_back({std::string{journal::would_drain}, mark.time, mark.code});
    if (mark.kind == marks::fault || mark.shows_finding())
      entries.push_back({std::string{journal::found}, mark.time, mark.code, mark.port});
  }
  return entries;
}

std::vector<Offender> worst_of(const std::map<std::pair<std::string, std::string>, Offender>& all) {
  std::vector<Offender> worst;
  worst.reserve(all.size());
  for (const auto& [name, offender] : all) worst.push_back(offender);
  std::ranges::stable_sort(worst, std::greater{}, [](const Offender& one) {
    return std::pair{one.findings + one.drains + std::ssize(one.jobs), one.drains};
  });
  worst.resize(std::min(worst.size(), most_offenders));
  return worst;
}

// An outage says nothing against the nodes and cables that it met. A node's own check cannot tell that the subnet
// manager is missing, so a port in Init counts only if the node was drained for it.
bool is_of_an_outage(const Mark& entry) {
  if (entry.code == checks::port_init.code) return entry.kind != journal::drained;
  return entry.code == checks::no_subnet_manager.code || entry.code == checks::fabric_unreachable.code ||
         entry.code == checks::switch_suspect.code;
}

class Reckoning {
 public:
  void add(const std::string& node, const Mark& entry) {
    const bool is_of_a_job =
        entry.kind != journal::found && entry.kind != journal::drained && entry.kind != journal::would_drain;
    if (is_of_a_job) jobs_[entry.kind].insert(entry.subject);
    ++entries_[entry.kind];
    if (entry.code.empty() || entry.kind == journal::would_drain || is_of_an_outage(entry)) return;
    blame(nodes_.try_emplace({node, ""}, Offender{node}).first->second, entry, is_of_a_job);
    for (const std::string_view label : split(entry.port, ',')) {
      const std::string port{label};
      Offender& cable = cables_.try_emplace({node, port}, Offender{node, port}).first->second;
      blame(cable, entry, is_of_a_job);
      if (entry.kind == journal::found && !entry.subject.empty()) cable.switch_port = entry.subject;
    }
  }

  Period period(std::int64_t since) {
    const auto jobs = [&](std::string_view kind) { return static_cast<int>(jobs_[std::string{kind}].size()); };
    return {since,
            jobs(journal::refused),
            jobs(journal::corrected),
            jobs(journal::would_refuse),
            jobs(journal::would_correct),
            entries_[std::string{journal::drained}],
            entries_[std::string{journal::would_drain}],
            worst_of(cables_),
            worst_of(nodes_)};
  }

 private:
  static void blame(Offender& offender, const Mark& entry, bool is_of_a_job) {
    if (is_of_a_job) offender.jobs.insert(entry.subject);
    offender.findings += entry.kind == journal::found ? 1 : 0;
    offender.drains += entry.kind == journal::drained ? 1 : 0;
    if (!contains(offender.codes, entry.code)) offender.codes.push_back(entry.code);
  }

  std::map<std::string, std::set<std::string>> jobs_;  // By the kind of entry.
  std::map<std::string, int> entries_;
  std::map<std::pair<std::string, std::string>, Offender> cables_;
  std::map<std::pair<std::string, std::string>, Offender> nodes_;
};

std::string jobs_in_words(int count) { return fmt::format("{} job{}", count, count == 1 ? "" : "s"); }
std::string drains_in_words(int count) { return fmt::format("{} drain{}", count, count == 1 ? "" : "s"); }

Lines offender_lines(const char* heading, const std::vector<Offender>& offenders) {
  if (offenders.empty()) return {};
  std::vector<Row> rows{{heading, "FINDINGS", "DRAINS", "JOBS", "CODES"}};
  for (const Offender& one : offenders) {
    const std::string cable =
        one.port.empty() ? "" : " " + one.port + (one.switch_port.empty() ? "" : " to " + one.switch_port);
    rows.push_back({one.node + cable, std::to_string(one.findings), std::to_string(one.drains),
                    std::to_string(one.jobs.size()), join(one.codes, ",")});
  }
  Lines lines{""};
  append(lines, aligned(std::move(rows)));
  return lines;
}

}  // namespace

Period period_of(const PeriodSources& sources) {
  Reckoning reckoning;
  std::set<std::string> names;
  for (const PoolNode& node : sources.pool) {
    names.insert(node.name);
    const auto own = sources.journals.find(node.name);
    const bool has_journal = own != sources.journals.end() && !own->second.empty();
    for (const Mark& entry : has_journal ? own->second : entries_from_marks(node, sources.since))
      reckoning.add(node.name, entry);
  }
  for (const auto& [job, comment] : sources.job_comments) {
    for (const Mark& refusal : marks_of_kind(JobNotes::parse(comment).rest.marks, marks::refused)) {
      if (refusal.time < sources.since) continue;
      const Mark entry{std::string{journal::refused}, refusal.time, refusal.code, refusal.port, std::to_string(job)};
      for (const std::string& node : expand_hosts(refusal.subject).value_or(Hosts{})) {
        // A mark does not say whether the job's own request was the cause, as a journal does.
        const bool may_blame =
            !sources.journals.contains(node) && !is_of_one_job(refusal.code) && !refusal.port.empty();
        if (!sources.is_narrowed || names.contains(node))
          reckoning.add(node, may_blame ? entry : Mark{.kind = entry.kind, .subject = entry.subject});
      }
    }
  }
  Period period = reckoning.period(sources.since);
  period.nodes_read = static_cast<int>(sources.journals.size());
  period.skipped = sources.skipped;
  return period;
}

Lines period_lines(const Period& period) {
  // Only the nodes know of corrections, and of jobs under observe.
  const bool has_journals = period.nodes_read > 0;
  Lines lines{fmt::format("Since {}: {} refused, {}, and {}", time_text(period.since), jobs_in_words(period.refused),
                          has_journals ? fmt::format("{} corrected", period.corrected) : "corrections not known",
                          drains_in_words(period.drains))};
  if (period.would_refuse + period.would_correct + period.would_drain > 0) {
    const std::string jobs =
        fmt::format("refused {}, corrected {}, and ", jobs_in_words(period.would_refuse), period.would_correct);
    lines.push_back(fmt::format("But for mode observe, it would also have {}made {}", has_journals ? jobs : "",
                                drains_in_words(period.would_drain)));
  }
  for (const auto& [reason, nodes] : period.skipped)
    lines.push_back(fmt::format("Skipped the records of {}: {}", fold_hosts(nodes), printable(reason)));
  append(lines, offender_lines("WORST CABLES", period.worst_cables));
  append(lines, offender_lines("WORST NODES", period.worst_nodes));
  return lines;
}

}  // namespace fabric_check
