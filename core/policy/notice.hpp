// A change that the site's `notify` program is told of.
#pragma once

#include <array>
#include <string>

namespace fabric_check {

enum class NoticeKind { drain, resume, degraded, suspect_switch, held };
constexpr auto names_of(NoticeKind /*tag*/) { return std::array{"drain", "resume", "degraded", "switch", "held"}; }

struct Notice {
  NoticeKind kind = NoticeKind::drain;
  std::string nodes;  // A host list.
  std::string code;
  std::string part;  // The port, or the switch.
  std::string message;
};

}  // namespace fabric_check
