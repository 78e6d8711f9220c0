#include "core/policy/ledger/ledger.hpp"

#include <utility>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/decide/networks/views.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/standing_findings.hpp"
#include "core/policy/ledger/transitions.hpp"

namespace fabric_check {
namespace {

constexpr std::int64_t port_lifetime = 30 * day_seconds;
constexpr std::ptrdiff_t most_past_faults = 8;

// Enters what a verified check has shown of the node's ports. The history's first records must match those ports, in
// order.
class Passing {
 public:
  Passing(const NodeCheck& check, const Settlement& own, std::int64_t now)
      : check_(check), usable_(own.usable), now_(now) {
    for (const auto& [finding, ranks] : check.verdict.findings) {
      if (ranks.has(check.rank) && finding.severity != Severity::note) still_found_.insert(finding.code);
    }
  }

  History entered_in(History history) const {
    const bool faulty_port_passed = std::ranges::any_of(history.ports, [&](const PortRecord& record) {
      return !record.gone && !record.faults.empty() && contains(usable_, record.label);
    });
    if (!choice_.detour && std::ranges::none_of(node_.ports, &PortFacts::withheld)) forget_gone_ports(history);
    for (std::size_t index = 0; index < history.ports.size(); ++index) {
      PortRecord& record = history.ports[index];
      const PortView* port = index < node_.ports.size() ? &node_.ports[index] : missing_port(record);
      if (const auto event = port == nullptr ? std::nullopt : event_of(*port, record)) {
        record = advance(std::move(record), *event, still_found_);
        if (*event <= PortEvent::echo) note_pass(*port, record);
      }
      // A new subnet manager gives a network a new name.
      if (port != nullptr && counts_as_pass_ && !record.network.empty()) record.network = port->network;
      // A node can pass without a port that it does not rely on. Such a pass is no evidence that the port's fault is
      // gone.
      const bool has_traffic = with_peers_ && (!usable_.empty() || record.label.empty());
      const bool is_relied_on = record.has_passed() || record.label.empty() || node_.expect;
      if (!choice_.detour && (is_relied_on || faulty_port_passed || has_traffic || has_stand_in(record, port)))
        record =
            advance(std::move(record), has_traffic ? PortEvent::others_echo : PortEvent::others_link, still_found_);
    }
    if (with_peers_)
      history.told_unclear = node_.unclear || (history.told_unclear && (node_.guest || choice_.fabric == Fabric::tcp));
    return history;
  }

 private:
  [[nodiscard]] const PortView* missing_port(const PortRecord& record) const {
    const auto found = std::ranges::find(node_.missing, record.label, &PortFacts::label);
    return found == node_.missing.end() ? nullptr : &*found;
  }

  static bool caused_drain(const PortRecord& record) {
    return std::ranges::any_of(record.faults, [](const OpenFault& fault) { return !fault.excuse; });
  }

  // Whether an identical port works in place of the port that the node was drained for. This happens if a repair moves
  // the cable, and the node has lost its history since the drain.
  [[nodiscard]] bool has_stand_in(const PortRecord& record, const PortView* port) const {
    return counts_as_pass_ && port != nullptr && caused_drain(record) &&
           std::ranges::any_of(node_.ports, [&](const PortView& other) {
             return contains(usable_, other.label()) && other.fabric == port->fabric && other.model == port->model;
           });
  }

  // Forgets the ports that are gone and not missed. Such a port was ignored, retired, or replaced by a card in another
  // slot.
  void forget_gone_ports(History& history) const {
    // A drained node that has lost both its history and its card looks the same as a node that never had a card.
    const bool awaits_card = history.drain && usable_.empty();
    const auto is_forgotten = [&](const PortRecord& record) {
      // Just after a boot, a card that has never passed may still appear.
      const bool is_awaited = !record.has_passed() && (node_.boot_grace || (awaits_card && caused_drain(record)));
      return record.gone && missing_port(record) == nullptr && !is_awaited;
    };
    for (const PortRecord& old : history.ports) {
      const auto successor = std::ranges::find_if(history.ports, [&](const PortRecord& record) {
        return !record.gone && !record.has_passed() && !record.predecessor && contains(usable_, record.label);
      });
      if (is_forgotten(old) && old.has_passed() && old.fabric == choice_.fabric && successor != history.ports.end())
        successor->predecessor = {old.label, old.guid, now_};
    }
    std::optional<PortFinding> lost_card;
    for (const PortRecord& old : history.ports) {
      if (is_forgotten(old) && !old.has_passed() && !with_peers_ && !lost_card) lost_card = loss_of_card(old);
    }
    std::erase_if(history.ports, is_forgotten);
    if (lost_card && finding_like(record_named(history, ""), lost_card->code) == nullptr)
      record_named(history, "").findings.push_back(*lost_card);
  }

  // A node that has lost its history knows of a missing card only from its marks. Keep the finding, because only a
  // check with peers can tell whether the card is still missing.
  static std::optional<PortFinding> loss_of_card(const PortRecord& record) {
    const auto fault = std::ranges::find(record.faults, checks::card_missing.code, &OpenFault::code);
    const PortFinding* finding = finding_like(record, checks::card_missing.code);
    if (fault == record.faults.end() && (finding == nullptr || finding->gone)) return std::nullopt;
    const std::int64_t since = fault == record.faults.end() ? finding->since : fault->since;
    return PortFinding{std::string{checks::card_missing.code},
                       Loss::rail,
                       "its " + record.label + " is gone",
                       Depth::with_peers,
                       since,
                       since};
  }

  [[nodiscard]] std::optional<PortEvent> event_of(const PortView& port, const PortRecord& record) const {
    if (port.ignored && !port.withheld() && !record.faults.empty()) return PortEvent::ignored;
    if (!record.gone && contains(usable_, record.label)) {
      if (with_peers_ && port.unprobed.empty()) return counts_as_pass_ ? PortEvent::echo : PortEvent::guest_echo;
      if (!counts_as_pass_) return std::nullopt;
      return record.predecessor && record.predecessor->until > record.passed ? PortEvent::new_card_link
                                                                             : PortEvent::link;
    }
    if (with_peers_ && was_silent(port)) return PortEvent::silence;
    const bool is_elsewhere = port.aside && port.active() && !is_internal(port.use);
    if (counts_as_pass_ && (is_elsewhere || now_ - record.passed > port_lifetime)) return PortEvent::retired;
    return std::nullopt;
  }

  [[nodiscard]] bool was_silent(const PortView& port) const {
    const bool on_silent_rail = port.counts_for(choice_.fabric) && contains(choice_.silent_rails, port.position);
    // If only this user cannot use the port, that says nothing about the port's network.
    const bool denied =
        port.withheld() || (port.access && port.access->fault == AccessFault::mode && !port.access->everybody);
    return port.active() && !denied && (on_silent_rail || contains(choice_.passed_over, port.network));
  }

  // After a week, a slower rate counts as the port's normal rate.
  void note_pass(const PortView& port, PortRecord& record) const {
    if (port.rate_gbps >= record.rate_gbps || port.fabric != record.fabric || now_ - record.rate_time > week_seconds) {
      record.rate_gbps = port.rate_gbps;
      record.rate_time = now_;
    }
    record.passed = now_;
    record.fabric = port.fabric;
    record.network = port.network;
    record.use = port.use;
    record.model = port.model;
    record.chip = port.chip;
    if (choice_.address) record.address = *choice_.address < port.addresses ? *choice_.address : 0;
    record.connects = record.connects || choice_.connects;
  }

  // Without peers, a check cannot show that a management NIC is the fabric, or that ports that seem internal are not.
  [[nodiscard]] bool is_in_doubt() const {
    return !with_peers_ && std::ranges::any_of(node_.ports, [&](const PortView& port) {
      return port.use == PortUse::own_subnet ||
             (port.incidental() && contains(usable_, port.label()) && !node_.expects(port.fabric));
    });
  }

  const NodeCheck& check_;
  const std::vector<std::string>& usable_;
  std::int64_t now_;
  Choice choice_ = check_.verdict.choice.value_or(Choice{});
  NodeView node_ = view_of(check_.profile, check_.verdict.choice);
  bool with_peers_ = check_.had_peers();
  // The job ran on the node's own network.
  bool counts_as_pass_ = !choice_.detour && !node_.guest && !usable_.empty() && !is_in_doubt();
  std::set<std::string> still_found_;
};

History with_links(History history, const Inventory& inventory, std::int64_t now) {
  history = with_ports(std::move(history), inventory.ports, now);
  for (std::size_t index = 0; index < inventory.ports.size(); ++index) {
    Port port = inventory.ports[index];
    PortRecord& record = history.ports[index];
    if (port.active()) record.active_as = port.fabric;
    if (!port.asked_for_manager) continue;
    record.manager_guid = std::exchange(port.manager_guid, "");
    record.subnet = subnet_of(inventory, port);
  }
  return history;
}

// Keep the time at which the firewall was first seen, so that the other networks are tried again after a week.
std::optional<Firewall> firewall_after(const History& history, const Verdict& verdict, std::int64_t now) {
  if (!verdict.firewalled) return std::nullopt;
  return Firewall{known_firewall(history, now) ? history.firewall->since : now,
                  verdict.choice ? verdict.choice->network : ""};
}

// Returns whether the ruling counts as a new fault in the node's past: a newly lost rail, or a drain that was made or
// that mode "observe" would have made.
bool enter_ruling(Entry& entry, const Ruling& ruling, std::int64_t now) {
  bool is_news = ruling.action == Action::drain;
  for (const std::string& label : ports_in(ruling.finding.port)) {
    PortRecord& record = record_named(entry.history, label, checks::card_missing.made(ruling.finding));
    const bool was_degraded = record.degrading_fault() != nullptr;
    const bool was_observed =
        std::ranges::any_of(record.faults, [](const OpenFault& fault) { return fault.excuse == Excuse::observing; });
    record = advance(std::move(record), ruling, now);
    // A fault that comes and goes has been reported already, and must not cost a write to Slurm each time.
    const PortFinding* known = finding_like(record, ruling.finding.code);
    if (known != nullptr && known->comes_and_goes()) continue;
    const bool degrades = !was_degraded && record.degrading_fault() != nullptr;
    if (degrades) entry.newly_degraded.push_back(ruling.finding);
    is_news = is_news || degrades || (ruling.excuse == Excuse::observing && !was_observed);
  }
  return is_news;
}

History with_drain(History history, const Finding& finding, std::int64_t now) {
  history.drain = {finding.code, finding.port, now};
  ++history.drains;
  if (!takes_peers_to_see(finding.code)) return history;
  history.probations = now - history.last_probation > week_seconds ? 1 : history.probations + 1;
  history.last_probation = now;
  return history;
}

}  // namespace

Entry enter_check(History history, const NodeCheck& check, std::int64_t now) {
  const Verdict& verdict = check.verdict;
  if (check.has_read_node()) history = with_links(std::move(history), check.inventory, now);
  if (const Settlement* own = value_of(verdict.nodes, check.rank); own != nullptr && verdict.verified())
    history = Passing{check, *own, now}.entered_in(std::move(history));
  history = with_loopbacks(std::move(history), verdict.measured, check.rank, now);
  if (check.hosts.size() > 1 && verdict.verified()) history.firewall = firewall_after(history, verdict, now);
  if (verdict.suspect_switch && checks::switch_suspect.nodes_in(verdict.findings).has(check.rank))
    history.suspect_switch = verdict.suspect_switch;

  Entry entry{std::move(history)};
  const Finding* news = nullptr;
  const Finding* drained_for = nullptr;
  for (const auto& [ruling, ranks] : verdict.rulings) {
    if (!ranks.has(check.rank)) continue;
    if (enter_ruling(entry, ruling, now) && news == nullptr) news = &ruling.finding;
    if (ruling.action == Action::drain && drained_for == nullptr) news = drained_for = &ruling.finding;
  }
  if (drained_for != nullptr) entry.history = with_drain(std::move(entry.history), *drained_for, now);
  if (news != nullptr)
    entry.history.past.push_back({std::string{marks::fault}, now, news->code, printable(news->port, 200)});
  limit_marks(entry.history.past, marks::fault, most_past_faults);
  return entry;
}

std::optional<std::string> known_firewall(const History& history, std::int64_t now) {
  if (!history.firewall || now - history.firewall->since > week_seconds) return std::nullopt;
  return history.firewall->open_network;
}

}  // namespace fabric_check
