#include "core/policy/ledger/records.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// With no history, only the uptime tells a node that has just booted from a node where fabric-check was just installed.
constexpr std::int64_t longest_start_seconds = 900;

std::string_view number_in(std::string_view label) { return label.substr(label.rfind(':') + 1); }

void drop_future_times(History& history, std::int64_t now) {
  const auto limit = [now](auto&... times) { ((times = std::min(times, now)), ...); };
  limit(history.sampled, history.last_probation, history.swept);
  if (auto& drain = history.drain)
    limit(drain->since, drain->failed_test, drain->first_unknown_test, drain->last_unknown_test);
  if (history.firewall) limit(history.firewall->since);
  for (Mark& mark : history.past) limit(mark.time);
  for (PortRecord& port : history.ports) {
    limit(port.passed, port.rate_time, port.loopback_time);
    if (port.predecessor) limit(port.predecessor->until);
    for (OpenFault& fault : port.faults) limit(fault.since, fault.first_check);
    for (PortFinding& finding : port.findings) limit(finding.since, finding.changed);
    for (CounterEvent& rise : port.rises) limit(rise.since, rise.time);
    for (Interruption& one : port.interruptions) limit(one.time);
  }
}

}  // namespace

const PortRecord* record_of(const History& history, const Port& port) {
  const std::string label = port.label();
  const PortRecord* named = nullptr;
  for (const PortRecord& record : history.ports) {
    const bool has_addresses = !record.pci_address.empty() && !port.pci_address.empty();
    const bool is_in_place = has_addresses && record.pci_address == port.pci_address;
    if (record.label == label && (is_in_place || !has_addresses)) return &record;
    // Devices are numbered in the order in which they are found, so losing one device renames the later devices.
    if (is_in_place && named == nullptr && number_in(record.label) == number_in(label)) named = &record;
  }
  return named;
}

PortRecord& record_named(History& history, const std::string& label, bool gone) {
  PortRecord* found = nullptr;
  for (PortRecord& record : history.ports) {
    if (record.label == label && (found == nullptr || record.gone == gone)) found = &record;
  }
  return found != nullptr ? *found : history.ports.emplace_back(PortRecord{.label = label, .gone = gone});
}

History with_ports(History history, const std::vector<Port>& ports, std::int64_t now) {
  std::vector<PortRecord> records;
  std::vector<const PortRecord*> taken;
  for (const Port& port : ports) {
    const PortRecord* known = record_of(history, port);
    // Two devices may share one PCI function.
    const auto is_named_so = [&](const Port& other) {
      return other.label() == known->label && record_of(history, other) == known;
    };
    if (known != nullptr && known->label != port.label() &&
        (contains(taken, known) || std::ranges::any_of(ports, is_named_so)))
      known = nullptr;
    taken.push_back(known);
    PortRecord& record = records.emplace_back(known == nullptr ? PortRecord{port.label()} : *known);
    const bool is_new_card = !record.guid.empty() && !port.guid.empty() && record.guid != port.guid;
    if (is_new_card || record.label != port.label()) record.predecessor = {record.label, record.guid, now};
    if (is_new_card) {
      record.rises.clear();
      record.findings.clear();
      record.interruptions.clear();
      record.loopback_gbps = 0;
    }
    record.label = port.label();
    record.pci_address = port.pci_address;
    if (!port.guid.empty()) record.guid = port.guid;
    record.gone = false;
    for (CounterEvent& rise : record.rises) rise.port = record.label;
  }
  for (const PortRecord& record : history.ports) {
    if (!contains(taken, &record)) records.emplace_back(record).gone = !record.label.empty();
  }
  history.ports = std::move(records);
  return history;
}

History brought_up_to(History history, const Boot& boot, std::int64_t now, bool is_health_check) {
  drop_future_times(history, now);
  std::erase_if(history.past, [&](const Mark& mark) { return now - mark.time > week_seconds; });
  for (PortRecord& port : history.ports)
    std::erase_if(port.interruptions, [&](const Interruption& one) { return now - one.time > week_seconds; });
  if (history.boot_id == boot.id) return history;
  const bool has_just_booted = !history.boot_id.empty() || boot.seconds_ago < longest_start_seconds;
  history.grace_from = is_health_check && has_just_booted ? boot.seconds_ago : 0;
  history.boot_id = boot.id;
  for (PortRecord& port : history.ports) {
    port.active_as.reset();
    port.counters.clear();
  }
  return history;
}

History with_sample(History history, const CounterSample& sample, const std::string& job,
                    std::vector<CounterEvent>& risen) {
  for (PortRecord& port : history.ports) {
    const auto sampled = sample.ports.find(port.label);
    const auto before = std::exchange(port.counters, {});
    if (port.gone || sampled == sample.ports.end()) continue;
    port.counters = sampled->second;
    for (const auto& [counter, value] : port.counters) {
      const auto old = before.find(counter);
      if (old == before.end() || value <= old->second) continue;
      risen.push_back(
          {std::min(history.sampled, sample.time), sample.time, port.label, counter, value - old->second, job});
      port.rises.push_back(risen.back());
    }
    if (port.rises.size() > max_rises_of_a_port)
      port.rises.erase(port.rises.begin(), port.rises.end() - max_rises_of_a_port);
  }
  history.sampled = sample.time;
  return history;
}

CounterSample last_sample(const History& history) {
  CounterSample sample{.time = history.sampled, .boot_id = history.boot_id};
  for (const PortRecord& record : history.ports) {
    if (!record.gone && !record.counters.empty()) sample.ports[record.label] = record.counters;
  }
  return sample;
}

std::vector<CounterEvent> rises_in(const History& history) {
  std::vector<CounterEvent> rises;
  for (const PortRecord& port : history.ports) rises.insert(rises.end(), port.rises.begin(), port.rises.end());
  std::ranges::stable_sort(rises, {}, &CounterEvent::time);
  return rises;
}

History with_loopbacks(History history, const std::vector<MeasuredPort>& measured, int rank, std::int64_t now) {
  // Store nothing unless every card has a figure. A card that shares its slot is faster than usual while the other card
  // is out.
  if (std::ranges::any_of(measured,
                          [&](const MeasuredPort& port) { return port.rank == rank && port.loopback_gbps == 0; }))
    return history;
  for (const MeasuredPort& port : measured) {
    if (port.rank != rank) continue;
    PortRecord& record = record_named(history, port.detail.label);
    if (now - record.loopback_time >= loopback_lifetime || record.loopback_slot != port.detail.slot)
      record.loopback_gbps = 0;
    record.loopback_slot = port.detail.slot;
    if (port.loopback_gbps < least_bandwidth_share * record.loopback_gbps) continue;
    record.loopback_gbps = std::max(record.loopback_gbps, port.loopback_gbps);
    record.loopback_time = now;
  }
  return history;
}

History with_interruption(History history, const std::string& port, const Interruption& interruption) {
  std::vector<Interruption>& all = record_named(history, port).interruptions;
  if (!contains(all, interruption)) all.push_back(interruption);
  std::ranges::stable_sort(all, {}, &Interruption::time);
  // Keep only the latest interruptions. Each costs a mark, and only the latest decide how long the node goes last.
  if (all.size() > interruptions_that_repeat) all.erase(all.begin());
  return history;
}

History without_counts(History history) {
  for (PortRecord& port : history.ports) {
    port.counters.clear();
    port.rises.clear();
    port.interruptions.clear();
    for (PortFinding& finding : port.findings) finding.returns = 0;
  }
  return history;
}

}  // namespace fabric_check
