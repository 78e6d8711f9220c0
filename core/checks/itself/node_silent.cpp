// A node did not answer in time.

#include "core/checks/itself/itself.hpp"

namespace fabric_check {

Finding silent_node() {
  return checks::node_silent.finding({.message = "did not answer the check in time",
                                      .observed = "no answer",
                                      .expected = "an answer within the deadline",
                                      .remedy = "if it happens again, run 'fabric-check doctor' on that node"});
}

constinit const Check checks::node_silent{.code = "node-silent", .raises = Raises::nothing, .is_of_one_job = true};

}  // namespace fabric_check
