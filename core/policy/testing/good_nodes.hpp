// Which nodes a job should take or avoid, by a test's results.
#pragma once

#include "core/policy/testing/node_tests.hpp"

namespace fabric_check {

// The targets that failed, have lost a rail, or did not answer. A job that gets no correction may hang on any of them.
// Empty if there are three or more targets and all are affected.
Hosts nodes_to_avoid(const TestResults& results);

// Up to `wanted` targets that passed with all of their rails, in checks that have nodes in common. Targets with no
// warning are taken first. No target is taken whose outcome is more severe than `worst`.
Hosts nodes_that_pass_together(const TestResults& results, std::size_t wanted, Outcome worst = Outcome::warning);

}  // namespace fabric_check
