// A verdict on one line, to compare or to print.
#pragma once

#include <string>

#include "core/model/verdict.hpp"

namespace fabric_check::simulator {

// The outcome, each severity and code with its ranks, and when which ranks would be drained:
// "failed error:link-down[2] drain:now[2]".
std::string digest(const Verdict& verdict);

// The nodes that were twice seen with such a loss, and with no excuse.
RankSet proved(const Verdict& verdict, Loss loss = Loss::node);

}  // namespace fabric_check::simulator
