// What a pasted message says beside its ports: error texts, and limits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/environment.hpp"
#include "core/observe/paste/known_errors.hpp"
#include "core/observe/paste/origins.hpp"

namespace fabric_check {

struct SeenError {
  const KnownError* known = nullptr;
  std::string text;  // As the paste has it.
  std::string line;
  bool is_retried = false;
  bool follows_a_failure = false;  // The launcher has told of a rank's or a node's end before it.
};

// A line of fabric-check's own.
struct OwnFinding {
  std::string code;
  std::string text;  // With its nodes.
  bool is_error = false;
};

struct Clues {
  std::vector<SeenError> errors;             // Each known one once, in the order of the text.
  std::optional<std::uint64_t> memlock_kib;  // The lowest that is not unlimited.
  bool shows_limits = false;
  std::vector<OwnFinding> own_findings;
  Origin first_failure;              // As a launcher has it.
  Environment variables;             // All that the text assigns. The later wins.
  std::vector<std::string> remarks;  // On ports that it shows too little of.

  [[nodiscard]] bool empty() const { return errors.empty() && !shows_limits && own_findings.empty(); }
};

bool shows_error(std::string_view pasted, const KnownError& error);

// `pasted` must be within the limit of a paste.
void add_clues(std::string_view pasted, Clues& clues);

}  // namespace fabric_check
