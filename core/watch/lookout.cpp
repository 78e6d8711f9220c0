#include "core/watch/lookout.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

// Two samples in a row may be a little less than their interval apart.
constexpr std::chrono::seconds early_sample{1};

// A counter that was reset, or that either sample lacks, has not risen.
std::uint64_t rise_of(const std::string& port, const std::string& counter, const CounterSample& first,
                      const CounterSample& now) {
  const auto value_in = [&](const CounterSample& sample) -> std::optional<std::uint64_t> {
    const auto own = sample.ports.find(port);
    if (own == sample.ports.end() || !own->second.contains(counter)) return std::nullopt;
    return own->second.at(counter);
  };
  const auto before = value_in(first);
  const auto after = value_in(now);
  return before && after && *after > *before ? *after - *before : 0;
}

void note_link(PortRun& port, PortMemory& memory, bool is_active, Time now) {
  if (is_active && !port.is_down) return;
  if (!port.is_down) {
    ++port.drops;
    memory.down_since = now;
  }
  const Duration out = now - memory.down_since;
  memory.last_down = now;
  port.is_down = !is_active;
  port.has_lasted = port.is_down && out >= lasting_loss;
  port.outlasted_retries = port.outlasted_retries || out >= retry_span;
  if (is_active) port.seconds_out = std::chrono::round<std::chrono::seconds>(out).count();
}

// Some drivers count a drop at once, and others when the link is back. So only a count above the drops already seen is
// news.
void note_unseen_drops(PortRun& port, PortMemory& memory, const CounterSample& first, const CounterSample& counters,
                       Time now) {
  constexpr std::uint64_t most_drops = 1'000'000;
  for (const std::string_view counter : drop_counters) {
    const auto drops =
        static_cast<int>(std::min(rise_of(port.port, std::string{counter}, first, counters), most_drops));
    if (drops <= port.drops) continue;
    port.drops = drops;
    port.seconds_out = 0;
    memory.last_down = now;
  }
}

void note_errors(PortRun& port, const CounterSample& first, const CounterSample& counters, Duration elapsed) {
  const double hours = std::chrono::duration<double>{elapsed}.count() / error_window_seconds;
  std::vector<std::string> risen;
  for (const auto& [counter, per_hour] : error_allowances) {
    const std::uint64_t rise = rise_of(port.port, counter, first, counters);
    if (rise > 0) risen.push_back(fmt::format("{} +{}", counter, rise));
    port.has_many_errors = port.has_many_errors || static_cast<double>(rise) > per_hour * std::max(hours, 1.0);
  }
  if (!risen.empty()) port.errors = join(risen, ", ");
}

// A job that has no device open may be between two steps, or may be dying. So a port counts as unused only if the job
// has another device open, or still runs a sample after the port went down.
void note_use(PortRun& port, const PortMemory& memory, const WatchedPort& watched, const Look& look) {
  const Holdings& holdings = *look.holdings;
  const bool was_down_a_sample_ago = port.is_down && look.time - memory.down_since >= sample_interval - early_sample;
  port.is_open = holdings.has(watched);
  if (port.is_open) {
    port.use = Use::used;
  } else if (port.use == Use::unknown && !look.is_ending &&
             (!holdings.devices.empty() || (holdings.has_processes && was_down_a_sample_ago))) {
    port.use = Use::unused;
  }
}

void note_transport(Lookout& known, std::size_t index, const Look& look) {
  PortRun& port = known.run.ports[index];
  PortMemory& memory = known.memory[index];
  const PortSigns& signs = look.signs[index];
  const bool has_timed_out = signs.timeouts > memory.timeouts;
  const bool has_given_up = signs.give_ups > memory.give_ups;
  // A counter that could not be read shows zero, and has not risen when it can be read again.
  memory.timeouts = signs.timeouts == 0 ? memory.timeouts : signs.timeouts;
  memory.give_ups = signs.give_ups == 0 ? memory.give_ups : signs.give_ups;
  if (!has_timed_out && !has_given_up) return;

  const bool was_lately_down = memory.last_down && look.time - *memory.last_down <= retry_span;
  port.has_timed_out = true;
  port.outlasted_retries = port.outlasted_retries || (has_given_up && was_lately_down);
  known.run.is_shared = known.run.is_shared || look.has_other_job;
  if (port.is_down) return;
  known.owes_suspicion = true;
  known.owes_give_up = known.owes_give_up || has_given_up;
}

void raise_suspicion_if_due(Lookout& known, Time now) {
  const auto pause = pause_after_suspicions(known.run.suspicions, known.owes_give_up);
  if (!known.owes_suspicion || (known.suspected && now < *known.suspected + pause)) return;
  ++known.run.suspicions;
  known.run.give_ups += known.owes_give_up ? 1 : 0;
  known.suspected = now;
  known.owes_suspicion = known.owes_give_up = false;
}

}  // namespace

Lookout first_lookout(const std::vector<WatchedPort>& ports, const Look& first) {
  Lookout known{.ports = ports, .began = first.time, .first_counters = first.counters.value()};
  known.run.watcher = first.time.time_since_epoch().count();
  for (std::size_t index = 0; index < ports.size(); ++index) {
    known.run.ports.push_back({.port = ports[index].label(), .leaf = ports[index].leaf});
    known.memory.push_back({.timeouts = first.signs.at(index).timeouts, .give_ups = first.signs.at(index).give_ups});
  }
  return known;
}

Lookout after_look(Lookout known, const Look& look) {
  for (std::size_t index = 0; index < known.ports.size(); ++index) {
    PortRun& port = known.run.ports[index];
    if (const std::optional<bool> is_active = look.signs.at(index).is_active)
      note_link(port, known.memory[index], *is_active, look.time);
    if (look.counters) {
      note_unseen_drops(port, known.memory[index], known.first_counters, *look.counters, look.time);
      note_errors(port, known.first_counters, *look.counters, look.time - known.began);
    }
    if (look.holdings) note_use(port, known.memory[index], known.ports[index], look);
    note_transport(known, index, look);
  }
  raise_suspicion_if_due(known, look.time);
  return known;
}

bool needs_holdings(const Lookout& known, const Look& look) {
  const NodeRun run = after_look(known, look).run;
  if (run.suspicions != known.run.suspicions) return true;
  for (std::size_t index = 0; index < run.ports.size(); ++index) {
    const PortRun& before = known.run.ports[index];
    const PortRun& port = run.ports[index];
    // A port that the job has gone on without may stay down for days.
    const bool is_undecided = port.is_down && (!before.has_lasted || before.is_open);
    if (is_undecided || port.drops != before.drops || port.has_timed_out != before.has_timed_out) return true;
  }
  return false;
}

Time next_lasting_loss(const Lookout& known) {
  Time next = Time::max();
  for (std::size_t index = 0; index < known.ports.size(); ++index) {
    const PortRun& port = known.run.ports[index];
    if (port.is_down && !port.has_lasted) next = std::min(next, known.memory[index].down_since + lasting_loss);
  }
  return next;
}

}  // namespace fabric_check
