// A paste may have commands that were typed on several hosts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabric_check {

struct HostsPart {
  std::string host;  // Empty: no prompt tells.
  std::string text;
};

// One part with no host, unless the shell's prompts, the commands at them, or headings name several.
std::vector<HostsPart> split_at_prompts(std::string_view pasted);

}  // namespace fabric_check
