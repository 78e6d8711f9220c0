// Two nodes get no echo from each other, and neither can be blamed.
#include <fmt/format.h>

#include "core/checks/traffic/traffic.hpp"

namespace fabric_check {
namespace {

void judge_cut_pairs(const EchoLosses& losses, Report& report) {
  if (losses.cuts_pass_small || too_many_to_list(losses)) return;
  for (const RankSet& pair : losses.cut_pairs) {
    report.add({.severity = Severity::error,
                .message = cut_pair_message(losses, pair, "RDMA reply"),
                .observed = "no reply",
                .expected = "a reply at full MTU",
                .remedy = fmt::format("check each node's {}", traits_of(losses.fabric).path_parts)},
               pair);
  }
}

}  // namespace

constinit const Check checks::pair_unreachable{.code = "pair-unreachable", .on_echoes = judge_cut_pairs};

}  // namespace fabric_check
