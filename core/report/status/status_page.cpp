#include "core/report/status/status_page.hpp"

#include <fmt/format.h>

#include <map>

#include "core/base/text.hpp"
#include "core/policy/records/comment.hpp"

namespace fabric_check {
namespace {

// Above this, a node with nothing to say is a square without its name.
constexpr std::size_t most_named_nodes = 128;
constexpr std::size_t nodes_per_group = 64;  // Where there is no switch to group them by.

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Fabric status</title><style>
body{font:14px/1.4 system-ui,sans-serif;color:#1c2430;background:#f4f6f8;margin:0;padding:20px 24px}
h1{font-size:20px;margin:0}h2{font-size:15px;margin:20px 0 8px}h3{font-size:13px;margin:0 0 6px}
p{margin:4px 0}small{color:#566173;font-weight:400}
table{border-collapse:collapse;background:#fff;border:1px solid #d5dae1}
th,td{text-align:left;padding:4px 12px;border-bottom:1px solid #e6e9ee;white-space:nowrap}th{font-size:11px;color:#566173}
td:nth-child(2),td:last-child{white-space:normal;overflow-wrap:anywhere}
main{display:grid;grid-template-columns:repeat(auto-fill,minmax(290px,1fr));gap:10px;align-items:start}
section{background:#fff;border:1px solid #d5dae1;border-radius:6px;padding:10px}
section.cut{border:2px solid #b3261e}
.node{margin:0 0 6px;overflow-wrap:anywhere}.node b{margin-right:4px}
span{display:inline-block;border-radius:3px;padding:0 6px;margin:1px 2px 1px 0;font-size:12px}
i{display:inline-block;width:13px;height:13px;border-radius:2px;margin:0 3px 0 0}
.ok{background:#cfe9d5;color:#14532d}i.ok{background:#5fb878}
.out{background:#dfe3e8;color:#3d4654}i.out{background:#fff;box-shadow:inset 0 0 0 2px #98a2b0}
.switch,.drained,.faulty,.held,.lost{background:#b3261e;color:#fff}
.would-drain,.degraded{background:#f5c04a;color:#3d2a00}
.probation,.refused,.repeat{background:#d3e3fb;color:#173a73}
</style></head><body>
)";

std::string html(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    safe += contains(std::string_view{"&<>\"'"}, c) ? fmt::format("&#{};", static_cast<int>(c)) : std::string{c};
  }
  return safe;
}

std::string badge(std::string_view style, std::string_view words) {
  return fmt::format(R"(<span class="{}">{}</span>)", style, html(words));
}

std::string items_table(const ClusterStatus& status) {
  const std::vector<Row> rows = status_rows(status);
  std::string text = "<h2>Worst first</h2>\n<table><tr>";
  for (const std::string& heading : rows.front()) text += "<th>" + heading + "</th>";
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    text += "</tr>\n<tr><td>" + badge(row->front(), row->front()) + "</td>";
    for (auto cell = row->begin() + 1; cell != row->end(); ++cell) text += "<td>" + html(*cell) + "</td>";
  }
  return text + "</tr></table>\n";
}

struct NodeGroup {
  std::string name;
  std::vector<const PoolNode*> nodes;
  std::string suspect;  // The switch, if it or one above it is.
  Trouble worst = Trouble::repeat;
  bool troubled = false;
};

class Page {
 public:
  Page(const ClusterStatus& status, const std::vector<PoolNode>& pool) : pool_(pool) {
    for (const StatusItem& item : status.items) {
      if (item.trouble == Trouble::suspect_switch) suspects_[item.part] = item.part;
      if (item.trouble != Trouble::suspect_switch && item.job == 0) items_[item.nodes].push_back(&item);
    }
  }

  std::string sections(const SwitchTree& tree) {
    std::vector<NodeGroup> groups = groups_by(tree);
    for (NodeGroup& group : groups) {
      group.troubled = !group.suspect.empty();
      if (group.troubled) group.worst = Trouble::suspect_switch;
      for (const PoolNode* node : group.nodes) {
        const auto own = items_.find(node->name);
        if (own == items_.end()) continue;
        group.troubled = true;
        group.worst = std::min(group.worst, own->second.front()->trouble);
      }
    }
    std::stable_sort(groups.begin(), groups.end(), [](const NodeGroup& a, const NodeGroup& b) {
      return std::pair{!a.troubled, a.worst} < std::pair{!b.troubled, b.worst};
    });
    std::string text;
    for (const NodeGroup& group : groups) text += section(group);
    return text;
  }

 private:
  std::vector<NodeGroup> groups_by(const SwitchTree& tree) {
    for (auto one = tree.rbegin(); one != tree.rend(); ++one) {
      const auto suspect = suspects_.find(one->name);
      for (const std::string& child : suspect == suspects_.end() ? Hosts{} : one->children)
        suspects_.try_emplace(child, suspect->second);
    }
    std::map<std::string_view, const PoolNode*> unplaced;
    for (const PoolNode& node : pool_) unplaced[node.name] = &node;
    std::vector<NodeGroup> groups;
    for (const Switch& one : tree) {
      if (!one.children.empty()) continue;
      NodeGroup group{.name = one.name, .suspect = suspects_.contains(one.name) ? suspects_[one.name] : ""};
      for (const std::string& host : expand_hosts(one.nodes).value_or(Hosts{})) {
        if (const auto node = unplaced.extract(host)) group.nodes.push_back(node.mapped());
      }
      if (!group.nodes.empty()) groups.push_back(std::move(group));
    }
    std::size_t count = 0;
    for (const PoolNode& node : pool_) {
      if (!unplaced.contains(node.name)) continue;
      if (count++ % nodes_per_group == 0) groups.push_back({tree.empty() ? "" : "No switch"});
      groups.back().nodes.push_back(&node);
    }
    return groups;
  }

  std::string section(const NodeGroup& group) {
    Hosts names;
    std::string listed;
    std::string squares;
    for (const PoolNode* node : group.nodes) {
      names.push_back(node->name);
      const bool out = !node->in_service() || node->absent;
      const char* style = out ? "out" : "ok";
      const char* words = out ? "out of service" : "no known fault";
      if (const auto own = items_.find(node->name); own != items_.end()) {
        listed += node_line(*node, states_and_rails(*node, own->second));
      } else if (pool_.size() <= most_named_nodes) {
        listed += node_line(*node, badge(style, words));
      } else {
        squares += fmt::format(R"(<i class="{}" title="{}: {}"></i>)", style, html(node->name), words);
      }
    }
    const std::string suspect = group.suspect == group.name ? "suspect" : "behind suspect " + group.suspect;
    return fmt::format("<section{}><h3>{} {} <small>{}</small></h3>{}{}</section>\n",
                       group.suspect.empty() ? "" : R"( class="cut")", html(group.name),
                       group.suspect.empty() ? "" : badge("switch", suspect), html(printable(fold_hosts(names), 60)),
                       listed, squares);
  }

  static std::string node_line(const PoolNode& node, const std::string& badges) {
    return fmt::format(R"(<div class="node"><b>{}</b> {}</div>)", html(node.name), badges);
  }

  static std::string states_and_rails(const PoolNode& node, const std::vector<const StatusItem*>& items) {
    std::set<Trouble> states;
    std::map<std::string, bool, decltype(&natural_less)> works{natural_less};
    for (const Mark& mark : marks_of_kind(node.marks(), marks::working)) works[mark.port] = true;
    for (const StatusItem* item : items) {
      states.insert(item->trouble);
      if (!needs_attention(item->trouble)) continue;
      for (const std::string_view port : split(item->part, ',')) works[std::string{port}] = false;
    }
    std::string text;
    for (const Trouble state : states) text += badge(name_of(state), name_of(state));
    if (!works.empty()) text += "<br>";
    // Of a node that is unfit, the other ports may be lost too.
    const bool unfit =
        states.contains(Trouble::drained) || states.contains(Trouble::faulty) || states.contains(Trouble::would_drain);
    for (const auto& [port, passes] : works) {
      if (!passes) text += badge("lost", port + " faulty");
      if (passes) text += unfit ? badge("out", port + " not known") : badge("ok", port + " ok");
    }
    return text;
  }

  const std::vector<PoolNode>& pool_;
  std::map<std::string, std::vector<const StatusItem*>> items_;  // By node, the worst first.
  std::map<std::string, std::string> suspects_;                  // By the name of each switch at or below one.
};

}  // namespace

std::string status_page(const ClusterStatus& status, const std::vector<PoolNode>& pool, const SwitchTree& tree) {
  const std::string legend =
      pool.size() <= most_named_nodes
          ? ""
          : R"(<p><i class="ok"></i>no known fault &nbsp; <i class="out"></i>out of service, for another reason</p>)";
  return fmt::format(
      "{}<h1>Fabric status <small>{}</small></h1>\n<p>{}</p>\n{}<h2>{}</h2>{}\n<main>\n{}</main></body></html>\n",
      page_head, time_text(status.time), html(status_summary(status).substr(message_prefix.size())),
      status.items.empty() ? "" : items_table(status), tree.empty() ? "Nodes" : "Nodes by switch", legend,
      Page{status, pool}.sections(tree));
}

}  // namespace fabric_check
