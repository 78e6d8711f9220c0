// What a driver tells of its own accord: a link's changes, and the counts of its transport.
#pragma once

#include <infiniband/verbs.h>

#include "tests/twin/verbs/cable.hpp"

namespace twin {

// A context's `async_fd`.
int open_events(const ibv_device& device);
// Hold the lock.
void close_events(int fd);

// Adds to the port's hw_counters.
void count_timeout(const Port& port, bool gives_up);

}  // namespace twin
