#include "core/report/status/rail_grid.hpp"

#include <fmt/format.h>

#include <map>

#include "core/base/text.hpp"
#include "core/policy/records/finding_marks.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t nodes_per_group = 32;  // Where there is no switch to group them by.

// Marks of the first release name a degraded node's ports, and no rail.
std::vector<std::string> rail_labels(const Marks& marks) {
  std::vector<std::string> labels = rails_in(marks);
  if (!labels.empty()) return labels;
  for (const Mark& mark : marks) {
    if (mark.kind == marks::working || mark.kind == marks::degraded) labels.push_back(mark.port);
  }
  std::ranges::sort(labels, natural_less);
  return labels;
}

std::string item_words(const StatusItem& item) {
  return fmt::format("{} {}{}{}{}", name_of(item.trouble), item.code, item.part.empty() ? "" : " of ", item.part,
                     item.switch_port.empty() ? "" : ", at " + item.switch_port);
}

class Grid {
 public:
  Grid(const ClusterStatus& status, const std::vector<PoolNode>& pool) : status_(status), pool_(pool) {
    for (const StatusItem& item : status.items) {
      if (item.trouble == Trouble::suspect_switch) suspects_[item.part] = item.part;
      if (item.is_of_one_node()) items_[item.nodes].push_back(&item);
    }
    for (const PoolNode& node : pool) {
      std::size_t& count = rails_of_kind_[node.kind];
      if (items_.contains(node.name)) count = std::max(count, rail_labels(node.marks()).size());
    }
  }

  std::vector<GridGroup> groups(const SwitchTree& tree) {
    for (auto one = tree.rbegin(); one != tree.rend(); ++one) {
      const auto suspect = suspects_.find(one->name);
      for (const std::string& child : suspect == suspects_.end() ? Hosts{} : one->children)
        suspects_.try_emplace(child, suspect->second);
    }
    std::map<std::string_view, const PoolNode*> unplaced;
    for (const PoolNode& node : pool_) unplaced[node.name] = &node;
    std::vector<GridGroup> all;
    for (const Switch& one : tree) {
      GridGroup group{.name = one.name, .suspect = suspects_.contains(one.name) ? suspects_[one.name] : ""};
      for (const std::string& host : one.children.empty() ? expand_hosts(one.nodes).value_or(Hosts{}) : Hosts{}) {
        if (const auto node = unplaced.extract(host)) group.nodes.push_back(row_of(*node.mapped(), group.suspect));
      }
      if (!group.nodes.empty()) all.push_back(std::move(group));
    }
    std::size_t count = 0;
    for (const PoolNode& node : pool_) {
      if (!unplaced.contains(node.name)) continue;
      if (count++ % nodes_per_group == 0) all.emplace_back();
      all.back().nodes.push_back(row_of(node, ""));
    }
    return all;
  }

 private:
  // Empty if nothing keeps its checks from being up to date.
  [[nodiscard]] std::string why_unknown(const PoolNode& node) const {
    if (status_.mode == Mode::off) return "the mode is off";
    if (node.absent) return "it does not respond, or is powered down";
    return node.in_service() || node.drained_by_us() ? "" : "out of service, for another reason";
  }

  GridNode row_of(const PoolNode& node, const std::string& suspect) {
    const std::vector<const StatusItem*>& items = items_[node.name];
    const Marks marks = items.empty() ? Marks{} : node.marks();
    const std::vector<std::string> labels = rail_labels(marks);
    std::vector<std::string> words;
    if (const std::string doubt = why_unknown(node); !doubt.empty()) words.push_back(doubt);
    GridNode row{node.name, std::vector<Shade>(
                                std::max<std::size_t>(1, labels.empty() ? rails_of_kind_[node.kind] : labels.size()),
                                words.empty() ? Shade::ok : Shade::unknown)};
    if (!suspect.empty()) {
      shade_all(row, Shade::lost);
      words.push_back("behind suspect switch " + suspect);
    }
    for (const StatusItem* item : items) {
      shade(row, *item, labels, is_relinked(marks, item->part));
      words.push_back(item_words(*item));
    }
    row.words = words.empty() ? "no known fault" : join(words, "; ");
    return row;
  }

  static void shade_all(GridNode& row, Shade shade) {
    for (Shade& rail : row.rails) rail = std::max(rail, shade);
  }

  static void shade(GridNode& row, const StatusItem& item, const std::vector<std::string>& labels, bool relinked) {
    if (item.trouble == Trouble::repeat) return;
    // The other ports of a faulty node may be lost too.
    if (item.trouble < Trouble::degraded || item.trouble == Trouble::probation) shade_all(row, Shade::unknown);
    if (item.trouble == Trouble::unchecked || item.trouble == Trouble::probation) return;
    const bool is_mild = item.trouble == Trouble::warning || (item.trouble == Trouble::degraded && relinked);
    const Shade shade = is_mild ? Shade::warning : Shade::lost;
    for (const std::string& port : item.ports()) {
      const std::optional<int> rail = port.empty() ? std::nullopt : rank_of(labels, port);
      if (!rail) return shade_all(row, shade);
      row.rails[*rail] = std::max(row.rails[*rail], shade);
    }
  }

  const ClusterStatus& status_;
  const std::vector<PoolNode>& pool_;
  std::map<std::string, std::vector<const StatusItem*>> items_;  // By node, the worst first.
  std::map<std::string, std::string> suspects_;                  // By the name of each switch at or below one.
  std::map<std::string, std::size_t> rails_of_kind_;
};

}  // namespace

std::vector<GridGroup> rail_grid(const ClusterStatus& status, const std::vector<PoolNode>& pool,
                                 const SwitchTree& tree) {
  return Grid{status, pool}.groups(tree);
}

}  // namespace fabric_check
