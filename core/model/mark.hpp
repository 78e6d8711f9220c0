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
// The next three are standing findings that no other mark shows. The subject is what was observed.
inline constexpr std::string_view error = "error";
inline constexpr std::string_view lost = "lost";
inline constexpr std::string_view warning = "warning";
// The next two come only with marks that name a port.
inline constexpr std::string_view rails = "rails";      // The port field lists the ports of all rails, in order.
inline constexpr std::string_view cable = "cable";      // The subject is the switch port.
inline constexpr std::string_view working = "working";  // Another port of a degraded node. Read, but never written.
// The site has been told of an incident. The port field lists its rails. The subject is the node that told.
inline constexpr std::string_view incident = "incident";
inline constexpr std::string_view probation = "probation";  // The node was drained, and has carried no traffic since.
inline constexpr std::string_view would_drain = "would-drain";
inline constexpr std::string_view faulty = "faulty";  // The node is not drained. The subject is the excuse.
// The drain counts against the budget, even if the node's Reason has changed since.
inline constexpr std::string_view drained = "drained";
inline constexpr std::string_view swept = "swept";  // The last sweep that measured the node.
inline constexpr std::string_view fault = "fault";  // A drain or a lost rail of the past week.
// An event while a job ran. On a node the subject is the job. On a job the subject is the node.
inline constexpr std::string_view event = "event";
inline constexpr std::string_view interrupted = "interrupted";  // The subject is a job that the port has interrupted.
// What a job's end is blamed on. The subject is the nodes, or "JOB NODES" in a node's mark. A mark with no code means
// that the fabric was not the cause.
inline constexpr std::string_view answer = "answer";
// `on_fault` has requeued the job. The subject is the nodes at fault.
inline constexpr std::string_view moved = "moved";
// A suspect switch. The port field is its name. The subject is the nodes on one side of it.
inline constexpr std::string_view suspect = "switch";
// This node must lift a job's exclusion of the nodes in the port field. The subject is the job.
inline constexpr std::string_view excluded = "excluded";
inline constexpr std::string_view refused = "refused";  // The subject is the nodes that the finding names.
inline constexpr std::string_view held = "held";        // The subject is the job's restart count while it is held.
// The subject is "RESTARTS,OURS": the job's restart count after the requeue, and how many of those were refusals.
inline constexpr std::string_view requeued = "requeued";
inline constexpr std::string_view pinned = "pinned";  // The job's priority is fixed. The subject is its nice value.
}  // namespace marks

struct Mark {
  std::string kind;
  std::int64_t time = 0;  // Seconds since the epoch.
  std::string code;       // A finding's code.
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

// Drops the oldest marks of that kind, until at most `most` remain.
inline void limit_marks(Marks& all, std::string_view kind, std::ptrdiff_t most) {
  std::ptrdiff_t surplus = std::ssize(marks_of_kind(all, kind)) - most;
  std::erase_if(all, [&](const Mark& mark) { return mark.kind == kind && surplus-- > 0; });
}

}  // namespace fabric_check
