// The libraries' error texts, what each is likely to mean, and how to tell.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace fabric_check {

struct Cause {
  std::string_view id;    // Its own name in the table of errors.
  std::string_view code;  // The finding that would confirm it.
  std::string_view words;
  std::string_view command;  // It tells this cause from the others.
  bool is_networks = true;
};

enum class Certainty {
  vague,   // Many faults end in it, so it counts for little beside another.
  ending,  // A rank has died of it. That outranks a plain error only if the launcher told of the death first.
  plain,
  stated,  // It names its own cause, which outranks every guess.
};

struct KnownError {
  std::string_view library;
  std::string_view text;                   // In lower case, with no quotes and no space before a colon.
  std::string_view then;                   // If not empty, this must follow soon after.
  std::array<std::string_view, 3> causes;  // The likeliest first.
  Certainty certainty = Certainty::plain;
};

std::span<const Cause> known_causes();
std::span<const KnownError> known_errors();

}  // namespace fabric_check
