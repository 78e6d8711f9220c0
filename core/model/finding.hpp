// Something wrong or worth knowing. Each code has a file in core/checks/.
#pragma once

#include <string>
#include <vector>

#include "core/base/fields.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"

namespace fabric_check {

// A note is shown only on request and changes no verdict; an error refuses the job.
enum class Severity { note, warning, error };
constexpr auto names_of(Severity /*tag*/) { return std::array{"note", "warning", "error"}; }

// The texts never name the finding's own node, so that equal findings fold into a host list.
struct Finding {
  std::string code = "check-incomplete";  // The code of the check that made the finding.
  Severity severity = Severity::warning;
  std::string port;  // "mlx5_0:1", or empty.
  std::string message;
  std::string observed;
  std::string expected;
  std::string remedy;
  FABRIC_CHECK_FIELDS(Finding, code, severity, port, message, observed, expected, remedy);
};

// The labels in a finding's `port`. If the field names no port, returns one empty label.
inline std::vector<std::string> ports_in(std::string_view field) {
  const std::vector<std::string_view> labels = split(field, ',');
  return labels.empty() ? std::vector<std::string>{""} : std::vector<std::string>{labels.begin(), labels.end()};
}

}  // namespace fabric_check
