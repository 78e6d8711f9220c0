// A switch, as the scheduler's topology has it.
#pragma once

#include <string>
#include <vector>

#include "core/base/fields.hpp"

namespace fabric_check {

struct Switch {
  std::string name;
  std::string nodes;                  // A host list of all nodes below the switch.
  std::vector<std::string> children;  // The switches just below it. A leaf has none.
  bool is_block = false;  // A group of nodes that stands in for a leaf. It may be a rack with several switches.
  FABRIC_CHECK_FIELDS(Switch, name, nodes, children, is_block);

  [[nodiscard]] std::string noun() const { return is_block ? "block" : "switch"; }
};

// Each switch comes after its children. Empty: the site has no topology.
using SwitchTree = std::vector<Switch>;

}  // namespace fabric_check
