// The job has asked for more rails than a node can give it.
#include <fmt/format.h>

#include "core/checks/links/links.hpp"

namespace fabric_check {

Finding fewer_rails_than(int wanted, const RailCount& rails) {
  return checks::too_few_rails.finding(
      {.severity = Severity::error,
       .message =
           fmt::format("would give the job {} of its {} rails, and the job asks for {}", rails.left, rails.all, wanted),
       .observed = fmt::format("{} rails", rails.left),
       .expected = fmt::format("{} rails", wanted),
       .remedy = "ask for fewer with rails=, or for other nodes"});
}

constinit const Check checks::too_few_rails{.code = "too-few-rails", .raises = Raises::nothing, .is_of_one_job = true};

}  // namespace fabric_check
