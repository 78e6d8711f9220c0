// What was corrected, for people.
#pragma once

#include "core/report/text.hpp"

namespace fabric_check {

// The nodes on which an Active port is left out.
struct LeftOutPorts {
  RankSet hidden;
  RankSet in_reach;  // A variable can still select it.
};

// In a job, one line with the rails that are left and the user's own values. Otherwise, and if nothing is applied, also
// every variable.
Lines correction_lines(const Verdict& verdict, const Hosts& hosts, ExportWhen when, const Style& style,
                       const LeftOutPorts& left_out = {});

}  // namespace fabric_check
