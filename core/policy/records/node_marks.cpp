#include "core/policy/records/node_marks.hpp"

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"
#include "core/policy/drains/weights.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/standing_findings.hpp"
#include "core/policy/records/comment.hpp"
#include "core/policy/records/finding_marks.hpp"

namespace fabric_check {
namespace {

constexpr std::ptrdiff_t most_past_events = 8;
constexpr std::ptrdiff_t most_excluding_jobs = 8;

// The kind of mark that a fault gives its node as a whole, if any.
std::optional<std::string_view> node_mark_for(const OpenFault& fault, bool is_drained) {
  if (!fault.excuse) return takes_peers_to_see(fault.code) ? std::optional{marks::probation} : std::nullopt;
  if (is_drained || fault.relinked) return std::nullopt;
  if (fault.excuse == Excuse::observing) return marks::would_drain;
  const bool has_no_room = fault.excuse == Excuse::budget || fault.excuse == Excuse::incident;
  return fault.loss == Loss::node || has_no_room ? std::optional{marks::faulty} : std::nullopt;
}

// A fault that comes and goes gets no mark of its own. Its finding's mark stands for it, and does not keep changing.
bool comes_and_goes(const PortRecord& port, const OpenFault& fault) {
  const PortFinding* finding = finding_like(port, fault.code);
  return fault.excuse && finding != nullptr && finding->comes_and_goes();
}

Marks fault_marks(const History& history) {
  Marks all;
  for (const PortRecord& port : history.ports) {
    const OpenFault* fault = port.degrading_fault();
    if (fault == nullptr || comes_and_goes(port, *fault)) continue;
    all.push_back({std::string{marks::degraded}, fault->since, fault->code, port.label,
                   port.gone ? port.pci_address : port.guid});
    if (fault->relinked) all.push_back({.kind = std::string{marks::relinked}, .port = port.label});
  }
  for (const PortRecord& port : history.ports) {
    for (const OpenFault& fault : port.faults) {
      const auto kind = node_mark_for(fault, history.drain.has_value());
      if (!kind || !marks_of_kind(all, *kind).empty() || comes_and_goes(port, fault)) continue;
      const std::string subject = kind == marks::faulty ? std::string{name_of(fault.excuse.value())} : port.guid;
      all.push_back({std::string{*kind}, fault.since, fault.code, port.label, subject});
    }
  }
  return all;
}

}  // namespace

bool is_past(const Mark& mark) {
  return mark.kind == marks::fault || mark.kind == marks::event || mark.kind == marks::answer ||
         mark.kind == marks::drained;
}

Marks marks_of(const History& history) {
  Marks all = fault_marks(history);
  // Anybody may lift a drain, so the finding behind a drain gets a mark too.
  std::ranges::move(finding_marks(history, all), std::back_inserter(all));
  if (const auto& drain = history.drain)
    all.push_back({std::string{marks::drained}, drain->since, drain->code, printable(drain->port, 200)});
  for (const PortRecord& port : history.ports) {
    for (const Interruption& one : port.interruptions)
      all.push_back({std::string{marks::interrupted}, one.time, one.code, port.label, std::to_string(one.job)});
  }
  const Marks places = place_marks(history, all);
  if (history.swept != 0) all.push_back({std::string{marks::swept}, history.swept});
  // A node with no disk loses its history in a repair, so the Comment also lists the exclusions that the node must
  // lift.
  for (const WaitingJob& waiting : history.waiting_jobs) {
    if (!waiting.excluded.empty())
      all.push_back(
          {.kind = std::string{marks::excluded}, .port = waiting.excluded, .subject = std::to_string(waiting.job)});
  }
  limit_marks(all, marks::excluded, most_excluding_jobs);
  all.insert(all.end(), history.past.begin(), history.past.end());
  all.insert(all.end(), places.begin(), places.end());
  return all;
}

bool is_impaired(const History& history) {
  const auto is_lost = [](const Mark& mark) { return mark.kind == marks::degraded || mark.kind == marks::faulty; };
  const auto interrupts = [](const PortRecord& port) { return port.interruptions.size() >= interruptions_that_repeat; };
  const auto flaps = [](const PortRecord& port) {
    return std::ranges::any_of(port.findings, [](const PortFinding& one) {
      const Check* check = find_check(one.code);
      return one.comes_and_goes() && one.loss != Loss::quality && check != nullptr && check->drain;
    });
  };
  return std::ranges::any_of(fault_marks(history), is_lost) || std::ranges::any_of(history.ports, flaps) ||
         std::ranges::any_of(history.ports, interrupts) || std::ranges::any_of(history.ports, slowing_finding);
}

bool has_news(const History& history) { return marks_of(history) != history.published.value_or(Marks{}); }

std::string with_own_marks(const std::string& comment, const Marks& own) {
  Comment parts = Comment::parse(comment);
  std::erase_if(parts.marks, [](const Mark& mark) {
    constexpr std::array others{marks::relinked, marks::rails,       marks::cable, marks::working,
                                marks::excluded, marks::interrupted, marks::swept};
    return mark.shows_open_fault() || mark.shows_finding() || is_past(mark) || contains(others, mark.kind);
  });
  parts.marks.insert(parts.marks.begin(), own.begin(), own.end());
  return parts.text();
}

Marks mid_run_events(const std::vector<CounterEvent>& risen, const std::vector<std::string>& usable, std::int64_t now) {
  Marks events;
  const auto add = [&](const Check& check, const std::string& port) {
    const Mark mark{std::string{marks::event}, now, std::string{check.code}, port};
    if (contains(usable, port) && !contains(events, mark)) events.push_back(mark);
  };
  for (const CounterEvent& event : risen) {
    if (contains(drop_counters, event.counter)) add(checks::link_down, event.port);
  }
  for (const Finding& finding : judge_counter_events(risen, now)) {
    if (checks::link_errors.made(finding)) add(checks::link_errors, finding.port);
  }
  return events;
}

History with_answer(History history, const Marks& answer, std::uint32_t job) {
  for (const Mark& mark : answer) history.past.emplace_back(mark).subject = std::to_string(job) + " " + mark.subject;
  limit_marks(history.past, marks::answer, most_past_events);
  return history;
}

History with_events(History history, const Marks& events, const std::string& job) {
  for (Mark event : events) {
    event.subject = job;
    const auto is_same = [&](const Mark& old) {
      return old.kind == event.kind && old.code == event.code && old.port == event.port && old.subject == job;
    };
    if (std::ranges::none_of(history.past, is_same)) history.past.push_back(std::move(event));
  }
  limit_marks(history.past, marks::event, most_past_events);
  return history;
}

}  // namespace fabric_check
