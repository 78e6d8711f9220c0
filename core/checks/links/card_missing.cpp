// One of a node's identical cards is gone, and others remain.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"

namespace fabric_check {
namespace {

// A node with one card, among nodes with two, is only a different type of node.
constexpr std::size_t least_rails_to_compare = 4;
// Machines with many rails are built with 8, 16 or 32, so one fewer suggests a missing card.
constexpr std::size_t least_rails_to_guess = 8;

std::vector<std::string> rail_labels(const NodeView& node, Fabric fabric) {
  std::vector<std::string> labels;
  for (const PortView& port : node.ports) {
    if (port.fabric == fabric && !port.aside) labels.push_back(port.label());
  }
  return labels;
}

std::string rail_make(const NodeView& node, Fabric fabric) {
  const auto found =
      std::find_if(node.ports.begin(), node.ports.end(), [&](const PortView& port) { return port.counts_for(fabric); });
  return found == node.ports.end() ? "" : found->make();
}

Finding missing_card(Severity severity, const std::string& port, const std::string& message, std::size_t present) {
  return {.severity = severity,
          .port = port,
          .message = message,
          .observed = fmt::format("{} ports", present),
          .expected = fmt::format("{} ports", present + 1),
          .remedy =
              "look for the card in lspci and for its errors in dmesg; if it was taken out on purpose, name it in "
              "'ignore'"};
}

// The one label that the node's peers have and the node lacks. Empty if the node names its devices in another way.
std::string lacking_label(const std::vector<std::string>& own, std::vector<std::string> usual) {
  std::erase_if(usual, [&](const std::string& label) { return contains(own, label); });
  return usual.size() == 1 ? usual.front() : "";
}

void judge_missing_cards(const JobNodes& job, Report& report) {
  std::map<std::string, Tally<std::pair<std::size_t, std::vector<std::string>>>> by_make;
  for (const auto& [node, ranks] : job.nodes) {
    const std::vector<std::string> labels = rail_labels(node, job.fabric);
    by_make[rail_make(node, job.fabric)].add({labels.size(), labels}, ranks);
  }
  for (const auto& [node, ranks] : job.nodes) {
    if (ready_ports(node, job.fabric).empty()) continue;
    const std::vector<std::string> own = rail_labels(node, job.fabric);
    bool remembered = false;
    for (const PortView& port : node.missing) {
      if (!port.counts_for(job.fabric)) continue;
      remembered = true;
      const Finding gone = missing_card(Severity::warning, port.label(),
                                        port.label() + " has passed before, and its device is gone", own.size());
      report.sight(gone, ranks, Loss::rail, training_excuse(node, port));
    }
    if (remembered) continue;
    const auto [usual, labels] = by_make[rail_make(node, job.fabric)].usual();
    if (usual == own.size() + 1 && usual >= least_rails_to_compare) {
      report.add(
          missing_card(Severity::warning, lacking_label(own, labels),
                       fmt::format("has {} {} ports; identical nodes have {}", own.size(), name_of(job.fabric), usual),
                       own.size()),
          ranks);
    } else if (ranks_in(job.nodes).size() == 1 && own.size() + 1 >= least_rails_to_guess &&
               std::has_single_bit(own.size() + 1)) {
      report.add(missing_card(Severity::note, "",
                              fmt::format("has {} identical {} ports; such a machine usually has {}", own.size(),
                                          name_of(job.fabric), own.size() + 1),
                              own.size()),
                 ranks);
    }
  }
}

}  // namespace

constinit const Check checks::card_missing{.code = "card-missing",
                                           .drain = Drain{DrainWhen::now, Returns::after_passes},
                                           .loses_rail = true,
                                           .on_nodes = judge_missing_cards};

}  // namespace fabric_check
