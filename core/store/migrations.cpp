#include "core/store/migrations.hpp"

#include "core/base/codec.hpp"
#include "core/checks/check.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/policy/records/recovery.hpp"

namespace fabric_check {
namespace {

// The names and defaults of these members are those of version 1, and must never change.
struct PassedPort1 {
  Fabric fabric = Fabric::tcp;
  double rate_gbps = 0;
  std::int64_t rate_time = 0;
  std::int64_t time = 0;
  std::string network;
  PortUse use = PortUse::data;
  std::string model;
  std::string pci_address;
  FABRIC_CHECK_FIELDS(PassedPort1, fabric, rate_gbps, rate_time, time, network, use, model, pci_address);
};

struct KnownPort1 {
  bool echoed = false;
  bool silent = false;
  std::string subnet;
  std::string manager_guid;
  FABRIC_CHECK_FIELDS(KnownPort1, echoed, silent, subnet, manager_guid);
};

struct Suspicion1 {
  std::string code = "port-init";
  std::int64_t since = 0;
  std::string port;
  FABRIC_CHECK_FIELDS(Suspicion1, code, since, port);
};

struct SeenActive1 {
  std::string boot_id;
  std::map<std::string, Fabric> ports;
  FABRIC_CHECK_FIELDS(SeenActive1, boot_id, ports);
};

// All that has another place or form now. The rest is read as it is.
struct History1 {
  std::map<std::string, PassedPort1> passed;
  std::map<std::string, KnownPort1> known_ports;
  std::map<std::string, Neighbour> neighbours;
  SeenActive1 seen_active;
  std::optional<CounterSample> counters;
  std::vector<CounterEvent> events;
  std::optional<Suspicion1> suspicion;
  Marks marks;
  bool maybe_drained = true;
  int passes_in_a_row = 0;
  int times_blamed = 0;
  std::int64_t last_blamed = 0;
  std::int64_t last_failed_test = 0;
  FABRIC_CHECK_FIELDS(History1, passed, known_ports, neighbours, seen_active, counters, events, suspicion, marks,
                      maybe_drained, passes_in_a_row, times_blamed, last_blamed, last_failed_test);
};

void add_ports(const History1& old, History& history) {
  for (const auto& [label, passed] : old.passed) {
    history.ports.push_back({.label = label,
                             .pci_address = passed.pci_address,
                             .standing = Standing::linked,
                             .passed = passed.time,
                             .fabric = passed.fabric,
                             .network = passed.network,
                             .use = passed.use,
                             .model = passed.model,
                             .rate_gbps = passed.rate_gbps,
                             .rate_time = passed.rate_time});
  }
  for (const auto& [label, known] : old.known_ports) {
    PortRecord& record = record_named(history, label);
    if (known.silent && !record.has_passed()) record.standing = Standing::unused;
    if (known.echoed) record.standing = record.has_passed() ? Standing::proven : Standing::answered;
    record.subnet = known.subnet;
    record.manager_guid = known.manager_guid;
  }
  for (const auto& [label, neighbour] : old.neighbours) record_named(history, label).far_end = neighbour;
  for (const CounterEvent& rise : old.events) record_named(history, rise.port).rises.push_back(rise);

  const CounterSample sample = old.counters.value_or(CounterSample{.boot_id = old.seen_active.boot_id});
  history.boot_id = sample.boot_id;
  history.sampled = sample.time;
  for (const auto& [label, counters] : sample.ports) record_named(history, label).counters = counters;
  if (old.seen_active.boot_id != history.boot_id) return;
  for (const auto& [label, fabric] : old.seen_active.ports) record_named(history, label).active_as = fabric;
}

// Of a lost card whose name had gone to another, version 1 kept only the mark, with the PCI address as its subject.
void add_lost_cards(const Marks& marks, History& history) {
  for (const Mark& mark : marks_of_kind(marks, marks::degraded)) {
    const auto is_it = [&](const PortRecord& record) { return record.pci_address == mark.subject; };
    if (mark.subject.empty() || std::ranges::any_of(history.ports, is_it)) continue;
    const PortRecord namesake = record_named(history, mark.port, true);
    if (!namesake.has_passed()) continue;
    history.ports.push_back({.label = mark.port,
                             .pci_address = mark.subject,
                             .gone = true,
                             .standing = Standing::linked,
                             .passed = mark.time,
                             .fabric = namesake.fabric,
                             .network = namesake.network,
                             .use = namesake.use,
                             .model = namesake.model});
  }
}

void add_suspicion(const Suspicion1& suspicion, History& history) {
  std::vector<OpenFault>& faults = record_named(history, suspicion.port).faults;
  auto fault = std::ranges::find(faults, suspicion.code, &OpenFault::code);
  if (fault == faults.end())
    fault = faults.insert(fault, {suspicion.code, Loss::node, Excuse::second_check, suspicion.since});
  fault->first_check = suspicion.since;
}

// Version 1 did not keep the drain itself. The first look at Slurm corrects this guess.
std::optional<OwnDrain> likely_drain(const History1& old, std::uint64_t drains) {
  const Marks faults = marks_of_kind(old.marks, marks::fault);
  if (!old.maybe_drained || drains == 0 || faults.empty()) return std::nullopt;
  return OwnDrain{.code = faults.back().code,
                  .port = faults.back().port,
                  .since = faults.back().time,
                  .passes = old.passes_in_a_row,
                  .failed_test = old.last_failed_test,
                  .is_guess = true};
}

struct Fault1 {
  Finding finding;
  bool second_check = false;
  std::vector<std::string> active_ports;
  bool marked = false;
  FABRIC_CHECK_FIELDS(Fault1, finding, second_check, active_ports, marked);
};

struct Verdict1 {
  Grouped<Fault1> faults;
  Grouped<Fault1> blamed;
  RankSet drained;
  RankSet would_drain;
  RankSet booting;
  FABRIC_CHECK_FIELDS(Verdict1, faults, blamed, drained, would_drain, booting);
};

struct Result1 {
  Verdict1 verdict;
  FABRIC_CHECK_FIELDS(Result1, verdict);
};

Verdict with_rulings(Verdict verdict, const Verdict1& old) {
  const auto sight = [&](const Fault1& fault, Loss loss, const RankSet& ranks) {
    add_to(verdict.sightings,
           {fault.finding, loss, std::nullopt, fault.active_ports, true, fault.marked, fault.second_check}, ranks);
  };
  const auto lesser_loss = [](const Fault1& fault) {
    const Check* check = find_check(fault.finding.code);
    return check != nullptr && check->loses_rail ? Loss::rail : Loss::quality;
  };
  for (const auto& [fault, ranks] : old.blamed) sight(fault, lesser_loss(fault), ranks);
  for (const auto& [fault, ranks] : old.faults) {
    // A lesser fault that the site drained for was in both lists.
    const Loss loss = contains(old.blamed, Group<Fault1>{fault, ranks}) ? lesser_loss(fault) : Loss::node;
    sight(fault, loss, ranks);
    add_to(verdict.rulings, {fault.finding, loss, Action::drain}, ranks.within(old.drained));
    add_to(verdict.rulings, {fault.finding, loss, Action::mark, Excuse::observing}, ranks.within(old.would_drain));
  }
  for (const auto& [finding, ranks] : verdict.findings) {
    if (finding.severity == Severity::error)
      add_to(verdict.sightings, {finding, Loss::node, Excuse::booting}, ranks.within(old.booting));
  }
  return verdict;
}

}  // namespace

Result<History> history_from_version_1(std::string_view text) {
  return decode_versioned<History1>(text, 1).and_then([&](const History1& old) {
    return decode_versioned<History>(text, 1).map([&](History history) {
      add_ports(old, history);
      add_lost_cards(old.marks, history);
      history = with_marks(std::move(history), old.marks);
      if (old.suspicion) add_suspicion(*old.suspicion, history);
      history.drain = likely_drain(old, history.drains);
      history.probations = old.times_blamed;
      history.last_probation = old.last_blamed;
      return history;
    });
  });
}

Result<StoredResult> result_from_version_1(std::string_view text) {
  return decode_versioned<Result1>(text, 1).and_then([&](const Result1& old) {
    return decode_versioned<StoredResult>(text, 1).map([&](StoredResult result) {
      result.verdict = with_rulings(std::move(result.verdict), old.verdict);
      return result;
    });
  });
}

}  // namespace fabric_check
