#include "core/probe/quiet_libraries.hpp"

#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <utility>

namespace fabric_check {
namespace {

constexpr std::size_t max_complaint_bytes = 65536;

thread_local int quiet_depth = 0;

struct Diversion {
  std::mutex mutex;
  std::string kept;
  int users = 0;
  FILE* original = nullptr;
  FILE* stream = nullptr;
};

ssize_t write_diverted(void* cookie, const char* bytes, std::size_t size) {
  if (quiet_depth == 0) return write(STDERR_FILENO, bytes, size);
  auto& state = *static_cast<Diversion*>(cookie);
  const std::lock_guard lock{state.mutex};
  if (state.kept.size() + size <= max_complaint_bytes) state.kept.append(bytes, size);
  return static_cast<ssize_t>(size);
}

// Never destroyed: providers keep the stream, and abandoned threads outlive main().
Diversion& diversion() {
  static Diversion* const state = [] {
    auto* made = new Diversion;
    made->stream = fopencookie(made, "w", {.write = write_diverted});
    if (made->stream != nullptr) setvbuf(made->stream, nullptr, _IONBF, 0);
    return made;
  }();
  return *state;
}

}  // namespace

QuietLibraries::QuietLibraries() {
  ++quiet_depth;
  Diversion& state = diversion();
  const std::lock_guard lock{state.mutex};
  if (state.users++ == 0 && state.stream != nullptr) state.original = std::exchange(stderr, state.stream);
}

QuietLibraries::~QuietLibraries() {
  --quiet_depth;
  Diversion& state = diversion();
  const std::lock_guard lock{state.mutex};
  if (--state.users == 0 && state.stream != nullptr) stderr = state.original;
}

std::string QuietLibraries::complaints() {
  Diversion& state = diversion();
  const std::lock_guard lock{state.mutex};
  return state.kept;
}

}  // namespace fabric_check
