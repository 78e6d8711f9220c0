#include "core/policy/records/recovery.hpp"

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"
#include "core/policy/drains/weights.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/standing_findings.hpp"
#include "core/policy/records/finding_marks.hpp"
#include "core/policy/records/node_marks.hpp"

namespace fabric_check {
namespace {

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

}  // namespace fabric_check
