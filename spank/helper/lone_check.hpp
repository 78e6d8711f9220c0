// One machine checked by itself, for `node`, `env` and the hooks.
#pragma once

#include "core/base/system/clock.hpp"
#include "core/node/local_machine.hpp"
#include "core/policy/ledger/ledger.hpp"
#include "spank/helper/commands.hpp"

namespace fabric_check {

struct LoneResult : NodeCheck {
  std::vector<Reasoning> reasoning;
};

// The verdict is `unknown` if a driver holds the check up until the deadline.
LoneResult check_alone(const NodeContext& context, const std::string& node, Time deadline);

// A thorough one also reads the counters and the GPUs' paths.
enum class Scrutiny { quick, thorough };

// The machine that a command line names, with this process's environment as the job's.
LoneResult check_named_machine(const Arguments& arguments, Scrutiny scrutiny = Scrutiny::quick);

}  // namespace fabric_check
