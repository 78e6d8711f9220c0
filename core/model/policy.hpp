// What a site, or one of its partitions, makes of findings.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>

namespace fabric_check {

enum class OnDegraded { warn, drain, refuse };
constexpr auto names_of(OnDegraded /*tag*/) { return std::array{"warn", "drain", "refuse"}; }

enum class Gravity { off, note, warning, error, drain };
constexpr auto names_of(Gravity /*tag*/) { return std::array{"off", "note", "warning", "error", "drain"}; }

struct Policy {
  OnDegraded on_degraded = OnDegraded::warn;
  std::map<std::string, Gravity> findings;  // By code.

  [[nodiscard]] std::optional<Gravity> gravity_of(const std::string& code) const {
    const auto found = findings.find(code);
    return found == findings.end() ? std::nullopt : std::optional{found->second};
  }
  [[nodiscard]] bool refuses_for_some_finding() const {
    return std::any_of(findings.begin(), findings.end(),
                       [](const auto& entry) { return entry.second >= Gravity::error; });
  }
};

}  // namespace fabric_check
