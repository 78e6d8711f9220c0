// How each look at a node changes what its watcher knows.
#pragma once

#include <map>

#include "core/base/system/clock.hpp"
#include "core/model/counters.hpp"
#include "core/model/job/watched_port.hpp"
#include "core/watch/node_run.hpp"

namespace fabric_check {

struct Look {
  Time time;
  std::vector<PortSigns> signs;           // By port.
  std::optional<CounterSample> counters;  // The counters cost more, so not every look reads them.
  std::optional<Holdings> holdings;       // Not read at every look either.
  bool has_other_job = false;             // Looked for only along with the holdings.
  bool is_ending = false;                 // Tasks have died, and closed their files.
};

struct PortMemory {
  Time down_since;
  std::optional<Time> last_down;
  std::uint64_t timeouts = 0;  // `timeouts` and `give_ups` are the values last read.
  std::uint64_t give_ups = 0;
};

struct Lookout {
  std::vector<WatchedPort> ports;
  NodeRun run;
  std::vector<PortMemory> memory;
  Time began;
  CounterSample first_counters;
  std::optional<Time> suspected;  // When the latest suspicion was raised.
  bool owes_suspicion = false;    // The transport's counters have risen since then.
  bool owes_give_up = false;
};

// The first look must have the counters. The ports were Active at the job's check.
Lookout first_lookout(const std::vector<WatchedPort>& ports, const Look& first);

Lookout after_look(Lookout known, const Look& look);

// Whether the job's open devices must be read before this look can be judged.
bool needs_holdings(const Lookout& known, const Look& look);

// The next time at which a link will have been down for `lasting_loss`. Time::max() if there is no such link.
Time next_lasting_loss(const Lookout& known);

}  // namespace fabric_check
