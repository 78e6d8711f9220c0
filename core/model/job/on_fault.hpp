// What is done with a job whose fabric has failed under it.
#pragma once

#include <array>
#include <csignal>
#include <optional>
#include <string_view>

#include "core/base/names.hpp"
#include "core/base/text.hpp"

namespace fabric_check {

// Each value after the first three sends the signal of that name.
enum class OnFault { tell, requeue, cancel, hup, interrupt, quit, abrt, usr1, usr2, alrm, term, urg, xcpu };
constexpr auto names_of(OnFault /*tag*/) {
  return std::array{"tell", "requeue", "cancel", "HUP",  "INT", "QUIT", "ABRT",
                    "USR1", "USR2",    "ALRM",   "TERM", "URG", "XCPU"};
}

// Zero if the action sends no signal.
constexpr int signal_of(OnFault action) {
  return std::array{0, 0, 0, SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGURG, SIGXCPU}.at(
      static_cast<std::size_t>(action));
}

// Accepts a signal's name in either case, with or without SIG, as Slurm does.
inline std::optional<OnFault> parse_on_fault(std::string_view text) {
  const std::string given = lower_case(text);
  for (std::size_t index = 0; index < names_of(OnFault{}).size(); ++index) {
    const auto action = static_cast<OnFault>(index);
    const std::string name = lower_case(name_of(action));
    if (given == name || (signal_of(action) != 0 && given == "sig" + name)) return action;
  }
  return std::nullopt;
}

}  // namespace fabric_check
