// What the checks of access share, and their findings that are made outside a round.
#pragma once

#include "core/checks/check.hpp"

namespace fabric_check {

// `what` follows the port's name: "has no device file".
inline Finding denied_port(const Denial& denial, const std::string& what, const char* expected, const char* remedy) {
  const std::string port = denial.port.label();
  return {.severity = denial.harmless ? Severity::note : Severity::error,
          .port = port,
          .message = port + " " + what + ": " + denial.error.detail,
          .observed = denial.error.detail,
          .expected = expected,
          .remedy = remedy};
}

// `effect` follows the setting: "keeps NCCL off the working ib fabric".
Finding slow_setting(const std::string& setting, const std::string& effect);
Finding failing_setting(const std::string& setting, const std::string& effect, const std::string& remedy);
Finding repaired_memlock(const Memlock& memlock);
// The finding is a warning only if the job had to be steered away from the provider.
Finding broken_provider(const BrokenProvider& provider, bool steered);

}  // namespace fabric_check
