// The evidence does not say which of a node's networks is for jobs.
#include <fmt/format.h>

#include <algorithm>

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_doubts(const JobNodes& job, Report& report) {
  if (job.fabric == Fabric::tcp) return;
  const auto is_own_subnet = [](const PortView& port) {
    return port.use == PortUse::own_subnet && port.aside && !port.ignored;
  };
  for (const auto& [node, ranks] : job.nodes) {
    const bool has_own_subnet = std::any_of(node.ports.begin(), node.ports.end(), is_own_subnet);
    if (!node.unclear && !has_own_subnet) continue;
    report.add(
        {.severity = warning_if(node.unclear && !node.told_unclear),
         .message = node.unclear
                        ? fmt::format("has different {} networks of the same bandwidth; all are taken to be the job's",
                                      name_of(job.fabric))
                        : "has ports whose subnet manager is inside the node; until a job gets a reply on them, they "
                          "are taken to be internal",
         .observed = "several networks that could be the job's",
         .expected = "one",
         .remedy = "name the ports that are not for jobs in 'ignore'"},
        ranks);
  }
}

}  // namespace

constinit const Check checks::network_unclear{
    .code = "network-unclear", .is_of_one_job = true, .on_nodes = judge_doubts};

}  // namespace fabric_check
