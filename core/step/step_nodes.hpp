// The nodes that check a step together. In a heterogeneous step, each component makes its own check.
#pragma once

#include "core/base/host_list.hpp"
#include "core/base/system/files.hpp"
#include "core/model/change.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

struct StepNodes {
  Hosts hosts;
  bool component = false;  // The step has other nodes too.
  bool follows = false;    // An earlier component prints what is true of all components.
};

Result<StepNodes> step_nodes(const StepRequest& request, const Environment& job);

}  // namespace fabric_check
