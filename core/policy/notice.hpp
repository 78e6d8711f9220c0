// A change that the site's `notify` program is told of.
#pragma once

#include <array>
#include <string>

#include "core/base/fields.hpp"

namespace fabric_check {

enum class NoticeKind { drain, resume, degraded, suspect_switch, held, incident, incident_end, budget };
constexpr auto names_of(NoticeKind /*tag*/) {
  return std::array{"drain", "resume", "degraded", "switch", "held", "incident", "incident-end", "budget"};
}

struct Notice {
  NoticeKind kind = NoticeKind::drain;
  std::string nodes;  // A host list.
  std::string code;
  std::string part;  // The port, or the switch.
  std::string message;
  FABRIC_CHECK_FIELDS(Notice, kind, nodes, code, part, message);
};

}  // namespace fabric_check
