// A node keeps the controller's large answers for a few minutes, so that an outage does not fetch them for each job.
#pragma once

#include <ctime>

#include "core/base/codec.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// `Answer` has a `time`. `cache` is the path of a file that only root can write; empty, nothing is kept.
template <typename Answer>
std::optional<Answer> read_recent(const std::string& cache, std::int64_t lifetime_seconds = 300) {
  constexpr std::size_t max_bytes = 16 << 20;
  const auto kept = read_file(cache, max_bytes).and_then([](const std::string& text) {
    return decode_versioned<Answer>(text, Answer::version);
  });
  const std::int64_t now = std::time(nullptr);
  if (!kept || kept->time > now || kept->time < now - lifetime_seconds) return std::nullopt;
  return *kept;
}

template <typename Answer>
void keep_recent(const std::string& cache, const Answer& answer) {
  if (!cache.empty()) std::ignore = replace_file(cache, encode_versioned(answer, Answer::version), 0600);
}

}  // namespace fabric_check
