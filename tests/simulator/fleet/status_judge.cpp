#include "tests/simulator/fleet/status_judge.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace fabric_check::simulator {
namespace {

// These say what is not known, repeat an earlier finding, or tell of the job's choice of nodes.
bool tells_of_the_node(const Finding& finding) {
  constexpr std::array others{"node-silent", "check-incomplete", "rail-degraded", "no-common-fabric"};
  return finding.severity != Severity::note && !contains(others, finding.code);
}

// A node that has lost its history cannot name a card that is gone.
bool shows(const ClusterStatus& status, const std::string& code, const std::string& port) {
  return std::ranges::any_of(status.items, [&](const StatusItem& item) {
    return item.trouble <= Trouble::probation &&
           (port.empty() || contains(item.ports(), port) || (item.part.empty() && item.code == code));
  });
}

bool says(const StatusItem& item, const char* words) { return item.detail.find(words) != std::string::npos; }

}  // namespace

std::vector<const Spell*> StatusJudge::spells_of(int node, std::int64_t now) const {
  std::vector<const Spell*> spells;
  spells.reserve(staging_.rails);
  for (int rail = 0; rail < staging_.rails; ++rail) spells.push_back(staging_.nodes[node].spell_on(rail, now));
  return spells;
}

// That takes three checks with a finding, and lasts an hour by the node's own clock.
bool StatusJudge::may_come_and_go(int node, std::optional<std::int64_t> clean_since, std::int64_t now) const {
  std::int64_t since = clean_since.value_or(now);
  for (const Period& ahead : staging_.nodes[node].clock_ahead) {
    if (ahead.has(since)) since = ahead.end + 12 * hour;
  }
  return nodes_[node].findings >= 3 && now - since < hour;
}

bool StatusJudge::is_shown_gone(int node, const StatusItem& item, bool had_peers, std::int64_t now) const {
  if (item.trouble > Trouble::warning || item.trouble <= Trouble::drained) return false;
  const auto clean_since = item.code == "switch-suspect" ? nodes_[node].uplink_clean_since : nodes_[node].clean_since;
  if (says(item, "comes and goes")) return !may_come_and_go(node, clean_since, now);
  // A check's own sample of the counters may be the first to show this. They are read up to twelve hours apart.
  if (item.code == "link-flapping") {
    return std::ranges::count_if(staging_.nodes[node].spells, [&](const Spell& spell) {
             return spell.harm == Harm::down && spell.period.begin <= now && spell.period.begin > now - 18 * hour;
           }) < 3;
  }
  if (clean_since) return true;
  constexpr std::array of_links{"link-down", "port-init", "no-subnet-manager"};
  const bool is_sound = std::ranges::all_of(spells_of(node, now), [](const Spell* spell) { return spell == nullptr; });
  // A job that another node has failed may leave this to the next health check.
  return !had_peers && is_sound && contains(of_links, item.code) && !says(item, "its link is back");
}

StatusJudge::Complaints StatusJudge::checked(int node, const Verdict& verdict, int rank, const std::vector<int>& heard,
                                             const ClusterStatus& shown, bool names_a_switch, std::int64_t now) {
  const bool had_peers = heard.size() > 1;
  const bool left_its_leaf =
      std::ranges::any_of(heard, [&](int other) { return staging_.leaf_of(other) != staging_.leaf_of(node); });
  Watched& watched = nodes_[node];
  const std::vector<const Spell*> spells = spells_of(node, now);
  Complaints complaints;
  std::map<std::string, Found> fresh;
  bool has_finding = false;
  for (const auto& [finding, ranks] : verdict.findings) {
    if (!ranks.has(rank) || !tells_of_the_node(finding)) continue;
    has_finding = has_finding || finding.code != "link-flapping";
    if (finding.code == "switch-suspect" && names_a_switch) continue;
    for (const std::string& port : ports_in(finding.port)) fresh[port] = {finding.code, spells};
  }
  watched.findings += has_finding ? 1 : 0;
  if (has_finding) watched.clean_since = watched.uplink_clean_since = std::nullopt;
  const Settlement* own = value_of(verdict.nodes, rank);
  const bool passed_every_rail =
      had_peers && verdict.verified() && own != nullptr && std::ssize(own->usable) == staging_.rails;
  if (passed_every_rail && !has_finding && !watched.clean_since) watched.clean_since = now;
  if (passed_every_rail && !has_finding && left_its_leaf && !watched.uplink_clean_since)
    watched.uplink_clean_since = now;

  // What traffic has not tried since is still true while the node's hardware is as it was.
  std::erase_if(watched.found, [&](const auto& entry) {
    const Found& found = entry.second;
    const bool is_harmed = std::ranges::any_of(spells, [](const Spell* spell) { return spell != nullptr; });
    const bool was_tried = found.code == "switch-suspect" ? left_its_leaf : had_peers;
    return was_tried || found.spells != spells || !is_harmed || found.code == "link-flapping";
  });
  for (const auto& [port, found] : fresh) watched.found[port] = found;
  for (const auto& [port, found] : watched.found) {
    if (!shows(shown, found.code, port)) complaints.push_back(fmt::format("{} of '{}' is hidden", found.code, port));
  }
  for (const StatusItem& item : shown.items) {
    if (is_shown_gone(node, item, had_peers, now))
      complaints.push_back(fmt::format("{} of '{}' is gone, and still {}: {}", item.code, item.part,
                                       name_of(item.trouble), item.detail));
  }
  return complaints;
}

}  // namespace fabric_check::simulator
