// The settings file that `survey` prints.
#pragma once

#include "core/report/text.hpp"
#include "core/site/proposal.hpp"

namespace fabric_check {

struct Survey {
  std::vector<Proposal> proposals;
  Oddities left_out;
  std::map<std::string, Hosts> unreached;  // By cause.
};

// Valid TOML, whatever the nodes have said.
Lines settings_file(const Survey& survey);

// The nodes that an administrator should look at, one line for each cause. The file has these too.
Lines survey_warnings(const Survey& survey);

}  // namespace fabric_check
