// Keeps a thread, and so the memory that it first touches, on the processors near a card.
#pragma once

#include <sched.h>

#include <string>

#include "core/base/cpu_set.hpp"

namespace fabric_check {

// Does nothing if the list is empty, or if the thread may use none of the listed processors.
class NearPort {
 public:
  explicit NearPort(const std::string& cpu_list) {
    const CpuSet near = parse_cpu_list(cpu_list);
    cpu_set_t wanted{};
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (near[cpu]) CPU_SET(cpu, &wanted);
    }
    has_moved_ =
        sched_getaffinity(0, sizeof earlier_, &earlier_) == 0 && sched_setaffinity(0, sizeof wanted, &wanted) == 0;
  }
  NearPort(const NearPort&) = delete;
  NearPort& operator=(const NearPort&) = delete;
  ~NearPort() {
    if (has_moved_) sched_setaffinity(0, sizeof earlier_, &earlier_);
  }

 private:
  cpu_set_t earlier_{};
  bool has_moved_ = false;
};

}  // namespace fabric_check
