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

bool is_past(const Mark& mark) {
  return mark.kind == marks::fault || mark.kind == marks::event || mark.kind == marks::answer ||
         mark.kind == marks::drained;
}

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

// If the record has the fault already, the fault is kept. Only its excuse is dropped, if the node was drained for it.
void open_fault(History& history, const std::string& ports, const OpenFault& fault) {
  const std::string label = ports.substr(0, ports.find(','));
  std::vector<OpenFault>& faults = record_named(history, label, fault.code == checks::card_missing.code).faults;
  const auto known = std::ranges::find(faults, fault.code, &OpenFault::code);
  if (known == faults.end()) {
    faults.push_back(fault);
  } else if (!fault.excuse) {
    known->excuse.reset();
  }
}

// Whether the mark's subject is a card's GUID. For a card that is gone, the subject is a PCI address, which has a dot.
bool names_card(const Mark& mark) {
  return mark.kind != marks::faulty && !mark.port.empty() && !mark.subject.empty() && !contains(mark.subject, '.');
}

std::optional<Excuse> excuse_in(const Mark& mark) {
  if (mark.kind == marks::probation) return std::nullopt;
  if (mark.kind == marks::would_drain) return Excuse::observing;
  return from_name<Excuse>(mark.subject).value_or(Excuse::site_policy);
}

}  // namespace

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

bool is_sick(const History& history) {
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

History with_marks(History history, const Marks& marks) {
  for (const Mark& mark : marks) {
    if (is_past(mark) && !contains(history.past, mark)) history.past.push_back(mark);
    const auto job = mark.kind == marks::excluded ? parse_integer<std::uint32_t>(mark.subject) : std::nullopt;
    if (job && std::ranges::count(history.waiting_jobs, *job, &WaitingJob::job) == 0)
      history.waiting_jobs.push_back({*job, mark.port});
    if (const auto stopped =
            mark.kind == marks::interrupted ? parse_integer<std::uint32_t>(mark.subject) : std::nullopt)
      history = with_interruption(std::move(history), mark.port, {*stopped, mark.time, mark.code});
    if (mark.kind == marks::swept) history.swept = std::max(history.swept, mark.time);
    if (mark.shows_finding()) history = with_marked_finding(std::move(history), mark);
    if (!mark.shows_open_fault()) continue;
    if (names_card(mark)) {
      // A Comment outlives a cloud instance, so skip a mark that names another card. If the node has not read its cards
      // yet, its first pass will show whether the card is the same.
      std::string& guid = record_named(history, mark.port).guid;
      if (!guid.empty() && guid != mark.subject) continue;
      guid = mark.subject;
    }
    const Loss loss = mark.kind == marks::degraded ? Loss::rail : Loss::node;
    open_fault(history, mark.port, {mark.code, loss, excuse_in(mark), mark.time});
  }
  std::ranges::stable_sort(history.past, {}, &Mark::time);
  return history;
}

History in_step_with(History history, const PoolNode& node, std::int64_t now) {
  if (!history.published) {
    Marks found = node.marks();
    // If the drain still stands, its mark is made again from `history.drain`, so that the mark goes when the drain
    // does.
    if (node.drained_by_us()) std::erase_if(found, [](const Mark& mark) { return mark.kind == marks::drained; });
    // A cloud node with no history is a new instance, so the old marks do not describe it. Keep only the marks for the
    // drain budget and for waiting jobs.
    if (node.is_cloud)
      std::erase_if(found,
                    [](const Mark& mark) { return mark.kind != marks::drained && mark.kind != marks::excluded; });
    history = with_marks(std::move(history), found);
  }
  if (history.drain && history.drain->is_guess && !node.drained_by_us()) history.drain.reset();
  if (history.drain) history.drain->is_guess = false;
  if (node.drained_by_us() && (!history.drain || history.drain->code != node.our_check()->code)) {
    const OwnDrain drain{std::string{node.our_check()->code}, node.our_port(), std::min(node.reason_time, now)};
    open_fault(history, drain.port, {drain.code, Loss::node, std::nullopt, drain.since});
    history.drain = drain;
  }
  history.goes_last = why_last(node.weight) == LastFor::own_fault;
  // The nodes that saw the switch fail may have lost their histories, so the node that keeps the mark helps to clear
  // it.
  const Marks switches = marks_of_kind(node.marks(), marks::suspect);
  if (!history.suspect_switch && !switches.empty()) history.suspect_switch = switches.front();
  const bool was_resumed_by_hand = history.drain && node.in_service();
  if (was_resumed_by_hand) {
    history.drain.reset();
    history.probations = 0;
  }
  return was_resumed_by_hand || node.under_maintenance ? without_counts(std::move(history)) : history;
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
