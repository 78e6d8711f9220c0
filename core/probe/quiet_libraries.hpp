// libibverbs and its providers write warnings to stderr, and have no switch to stop that.
#pragma once

#include <string>

namespace fabric_check {

// While an instance exists, this thread's output to `stderr` is captured. Output of other threads is not.
class QuietLibraries {
 public:
  QuietLibraries();
  QuietLibraries(const QuietLibraries&) = delete;
  QuietLibraries& operator=(const QuietLibraries&) = delete;
  ~QuietLibraries();

  // All that was ever kept, up to 64 KiB: libibverbs complains about a provider only once in a process.
  static std::string complaints();
};

}  // namespace fabric_check
