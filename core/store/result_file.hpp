// A job's stored result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/system/files.hpp"
#include "core/model/counters.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

inline constexpr int result_version = 2;
inline constexpr std::size_t max_result_bytes = 32 << 20;
inline constexpr std::size_t max_kept_reports = 500;

struct StoredResult {
  std::uint32_t job = 0;
  std::int64_t time = 0;
  double seconds = 0;  // How long the check took.
  std::string hosts;
  Verdict verdict;
  std::vector<CounterEvent> events;  // On this node, while the job ran.
  std::string partition;
  FABRIC_CHECK_FIELDS(StoredResult, job, time, seconds, hosts, verdict, events, partition);
};

std::string encode_result(const StoredResult& result);
Result<StoredResult> decode_result(std::string_view text);
// The result in the output of a step. A task prolog may print too, and a node that could not decide may speak beside
// the one that did.
std::optional<StoredResult> result_in_output(std::string_view output);

// One file per job id, readable by all.
Result<StoredResult> read_result(const std::string& directory, std::uint32_t job);
Result<> write_result(const std::string& directory, const StoredResult& result);
void remove_result(const std::string& directory, std::uint32_t job);
// Keeps the newest.
void prune_results(const std::string& directory, std::size_t keep);

}  // namespace fabric_check
