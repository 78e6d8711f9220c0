// What the checks make of one round.
#pragma once

#include "core/model/verdict.hpp"

namespace fabric_check {

struct Assessment {
  Grouped<Finding> findings;
  Grouped<Sighting> sightings;
  RankSet lossy;             // Nodes at either end of a lost ping.
  bool tcp_trouble = false;  // A connection failed.
  bool firewalled = false;   // Every connection failed.
  bool incomplete = false;

  void report(const Finding& finding, const RankSet& ranks) { add_to(findings, finding, ranks); }
  [[nodiscard]] bool troubled() const { return failed() || !lossy.empty() || tcp_trouble; }
  [[nodiscard]] bool failed() const { return has_severity(findings, Severity::error); }

  static bool has_severity(const Grouped<Finding>& findings, Severity severity) {
    return !ranks_where(findings, [&](const Finding& finding) { return finding.severity == severity; }).empty();
  }
};

}  // namespace fabric_check
