// What is kept about a node or a job where the login node can read it. docs/reference.md has the text's form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/fields.hpp"

namespace fabric_check {

// A kind is text, so that the marks of a later version pass through this one.
namespace marks {
inline constexpr std::string_view degraded = "degraded";
inline constexpr std::string_view relinked = "relinked";  // The link of that degraded rail is back.
// These three are standing findings that no other mark shows. The subject is what was observed.
inline constexpr std::string_view error = "error";
inline constexpr std::string_view lost = "lost";
inline constexpr std::string_view warning = "warning";
// These two come only with marks that name a port.
inline constexpr std::string_view rails = "rails";      // The port is those of all rails, in order.
inline constexpr std::string_view cable = "cable";      // The subject is the switch port.
inline constexpr std::string_view working = "working";  // One of a degraded node's other ports. It is only read.
// The site has been told of it. The port is its rails; the subject, the node that told.
inline constexpr std::string_view incident = "incident";
inline constexpr std::string_view probation = "probation";  // It was drained, and no traffic has passed since.
inline constexpr std::string_view would_drain = "would-drain";
inline constexpr std::string_view faulty = "faulty";    // It is not drained. The subject is the excuse.
inline constexpr std::string_view drained = "drained";  // It counts against the budget, whatever became of the reason.
inline constexpr std::string_view swept = "swept";      // The last sweep that measured the node.
inline constexpr std::string_view fault = "fault";      // One of the past week's.
inline constexpr std::string_view event = "event";  // In mid-run. On a node the subject is the job; on a job, the node.
inline constexpr std::string_view interrupted = "interrupted";  // The subject is a job that the port has interrupted.
// What a job's end is put down to. The subject is the nodes; on a node, "JOB NODES". With no code: not the fabric.
inline constexpr std::string_view answer = "answer";
inline constexpr std::string_view moved =
    "moved";  // `on_fault` has requeued the job. The subject is the nodes at fault.
inline constexpr std::string_view suspect = "switch";  // The port is its name; the subject, the nodes on one side.
inline constexpr std::string_view excluded =
    "excluded";  // The node is to lift it. The port is the nodes; the subject, the job.
inline constexpr std::string_view refused = "refused";  // The subject is the nodes that the finding names.
inline constexpr std::string_view held = "held";        // The subject is the job's restart count while it is held.
inline constexpr std::string_view requeued =
    "requeued";                                       // The subject is "RESTARTS,OURS": its restart count afterwards.
inline constexpr std::string_view pinned = "pinned";  // Its priority is fixed. The subject is its nice value.
}  // namespace marks

struct Mark {
  std::string kind;
  std::int64_t time = 0;  // Seconds since the epoch.
  std::string code;       // A finding's.
  std::string port;
  std::string subject;
  FABRIC_CHECK_FIELDS(Mark, kind, time, code, port, subject);

  [[nodiscard]] bool shows_open_fault() const {
    return kind == marks::degraded || kind == marks::probation || kind == marks::would_drain || kind == marks::faulty;
  }
  [[nodiscard]] bool shows_finding() const {
    return kind == marks::error || kind == marks::lost || kind == marks::warning;
  }
  // The node has lost a rail, or more.
  [[nodiscard]] bool shows_loss() const { return shows_open_fault() || kind == marks::error || kind == marks::lost; }
};

using Marks = std::vector<Mark>;

inline Marks marks_of_kind(Marks all, std::string_view kind) {
  std::erase_if(all, [&](const Mark& mark) { return mark.kind != kind; });
  return all;
}

// Drops the oldest of that kind.
inline void limit_marks(Marks& all, std::string_view kind, std::ptrdiff_t most) {
  std::ptrdiff_t surplus = std::ssize(marks_of_kind(all, kind)) - most;
  std::erase_if(all, [&](const Mark& mark) { return mark.kind == kind && surplus-- > 0; });
}

}  // namespace fabric_check
