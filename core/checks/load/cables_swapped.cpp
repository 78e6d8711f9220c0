// With `full`: cables lead to each other's switches. There is no cabling plan to read, so identical nodes vote.
#include <fmt/format.h>

#include <algorithm>

#include "core/checks/load/load.hpp"

namespace fabric_check {
namespace {

// The switch that each of a node's rails reaches, by GUID.
using Cabling = std::vector<std::string>;

// A cabling counts as the site's plan if at least this many nodes have it for each node with the cabling in doubt.
constexpr int nodes_that_make_a_plan = 3;

struct CabledNode {
  std::vector<const MeasuredPort*> ports;
  Cabling cabling;
};

class CableReview {
 public:
  CableReview(const JobPorts& job, Report& report) : job_(job), report_(report) {
    for (const MeasuredPort& port : job.ports) {
      nodes_[port.rank].ports.push_back(&port);
      nodes_[port.rank].cabling.push_back(port.detail.far_end.guid);
    }
    std::erase_if(nodes_, [](const auto& node) { return contains(node.second.cabling, ""); });
    for (const auto& [rank, node] : nodes_) ++counts_[node.cabling];
  }

  void run() {
    int most = 0;
    for (const auto& [cabling, count] : counts_) most = std::max(most, count);
    std::vector<const CabledNode*> odd;
    for (const auto& [rank, node] : nodes_) {
      if (most >= nodes_that_make_a_plan * counts_.at(node.cabling) && !report_swap_within(node)) odd.push_back(&node);
    }
    for (auto one = odd.begin(); one != odd.end(); ++one) {
      for (auto other = one + 1; other != odd.end(); ++other) report_swap_between(**one, **other);
    }
  }

 private:
  [[nodiscard]] bool is_the_plan(const Cabling& mended, const CabledNode& node) const {
    const auto found = counts_.find(mended);
    return found != counts_.end() && found->second >= nodes_that_make_a_plan * counts_.at(node.cabling);
  }

  // Reports a node that reaches the plan's switches, but on the wrong rails.
  bool report_swap_within(const CabledNode& node) {
    const auto plan = std::ranges::find_if(counts_, [&](const auto& one) {
      return is_the_plan(one.first, node) && std::ranges::is_permutation(one.first, node.cabling);
    });
    if (plan == counts_.end()) return false;
    std::vector<const MeasuredPort*> misplaced;
    for (std::size_t rail = 0; rail < node.ports.size(); ++rail) {
      if (node.cabling[rail] != plan->first[rail]) misplaced.push_back(node.ports[rail]);
    }
    std::vector<std::string> labels;
    std::vector<std::string> cables;
    std::vector<std::string> far_ends;
    for (const MeasuredPort* port : misplaced) {
      labels.push_back(port->detail.label);
      cables.push_back(cable_of(*port));
      far_ends.push_back(port->detail.far_end.switch_port());
    }
    report_.add(swap_finding(join(labels, ","), "the cables of " + join(cables, " and ") + " are swapped",
                             join(far_ends, " and ")),
                RankSet::of(node.ports.front()->rank));
    return true;
  }

  // Reports two nodes if one exchange of cables would give both the plan's switches. A single cable that differs from
  // the plan is not reported, because a node at the end of a rack may be cabled that way on purpose.
  void report_swap_between(const CabledNode& one, const CabledNode& other) {
    for (std::size_t ours = 0; ours < one.ports.size(); ++ours) {
      for (std::size_t theirs = 0; theirs < other.ports.size(); ++theirs) {
        Cabling ours_mended = one.cabling;
        ours_mended[ours] = other.cabling[theirs];
        if (!is_the_plan(ours_mended, one)) continue;
        Cabling theirs_mended = other.cabling;
        theirs_mended[theirs] = one.cabling[ours];
        if (!is_the_plan(theirs_mended, other)) continue;
        report_end_of_swap(*one.ports[ours], *other.ports[theirs]);
        return report_end_of_swap(*other.ports[theirs], *one.ports[ours]);
      }
    }
  }

  void report_end_of_swap(const MeasuredPort& own, const MeasuredPort& other) {
    const std::string message = fmt::format("the cable of {} is swapped with that of {} on {}", cable_of(own),
                                            cable_of(other), job_.hosts.at(other.rank));
    report_.add(swap_finding(own.detail.label, message, own.detail.far_end.switch_port()), RankSet::of(own.rank));
  }

  static std::string cable_of(const MeasuredPort& port) {
    return fmt::format("{} ({})", port.detail.label, port.detail.far_end.switch_port());
  }

  static Finding swap_finding(const std::string& ports, const std::string& message, const std::string& far_ends) {
    return {.port = ports,
            .message = message,
            .observed = far_ends,
            .expected = "the switch that its rail has on identical nodes",
            .remedy = "exchange them at one end; until then those rails' traffic takes a longer way"};
  }

  const JobPorts& job_;
  Report& report_;
  std::map<int, CabledNode> nodes_;
  std::map<Cabling, int> counts_;
};

void judge_cables(const JobPorts& job, Report& report) { CableReview{job, report}.run(); }

}  // namespace

constinit const Check checks::cables_swapped{.code = "cables-swapped", .on_details = judge_cables};

}  // namespace fabric_check
