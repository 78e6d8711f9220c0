// Where a line of a job's log comes from, by the prefixes that libraries and launchers give it.
#pragma once

#include <string>
#include <string_view>

namespace fabric_check {

// Each is empty if the line does not tell.
struct Origin {
  std::string node;
  std::string rank;
  std::string port;
  std::string peer;
  bool rank_is_label = false;  // It is that of `srun --label`, whose task may start many ranks.
};

struct LaunchersWord {
  Origin origin;
  std::size_t place = std::string::npos;  // In the text.
};

// These take flowing text.
Origin origin_of(std::string_view line);
// What torchrun, or else srun, names as the first to fail.
LaunchersWord launchers_first_failure(std::string_view text);

// Whether the line has a local and a remote GID, with IPv4 addresses that are not neighbours.
bool joins_distant_addresses(std::string_view line);

}  // namespace fabric_check
