// The site names a rail that the node does not have, and never had. The name may be a typo, so no node is drained.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_rail_names(const JobNodes& job, Report& report) {
  for (const auto& [node, ranks] : job.nodes) {
    if (node.unmatched_rails.empty()) continue;
    const std::string names = printable(join(node.unmatched_rails, ", "), 200);
    report.add({.message = fmt::format("has no device or port {}, which the site names in 'rails'", names),
                .observed = "no such device",
                .expected = names,
                .remedy = "compare 'rails' with what 'fabric-check node' lists, and look for the card in lspci"},
               ranks);
  }
}

}  // namespace

constinit const Check checks::rails_unmatched{.code = "rails-unmatched", .on_nodes = judge_rail_names};

}  // namespace fabric_check
