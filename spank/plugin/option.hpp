// --fabric-check, from the command line to the nodes.
#pragma once

#include "spank/plugin/spank.hpp"

namespace fabric_check {

void register_option(spank_t spank);
// In srun, sbatch and salloc: hands the option on to the prolog and to later steps.
void publish_option(spank_t spank);
// The items given to this very command or step.
const std::optional<std::string>& given_option();

}  // namespace fabric_check
