#include "core/step/earlier_result.hpp"

#include <map>
#include <set>

namespace fabric_check {

std::optional<PlacedResult> PlacedResult::from(Result<StoredResult> found, std::uint32_t job, const std::string& node) {
  if (!found || found->job != job) return std::nullopt;
  Hosts hosts = expand_hosts(found->hosts).value_or(Hosts{});
  const auto rank = rank_of(hosts, node);
  if (!rank) return std::nullopt;
  return PlacedResult{std::move(*found), std::move(hosts), *rank};
}

const Settlement* PlacedResult::own() const {
  const Settlement* listed = value_of(result.verdict.nodes, rank);
  return listed != nullptr && listed->outlined ? nullptr : listed;
}

RankSet PlacedResult::ranks_of(const Hosts& some) const {
  const std::set<std::string_view> names(some.begin(), some.end());
  RankSet ranks;
  for (int place = 0; place < std::ssize(hosts); ++place) {
    if (names.contains(hosts[place])) ranks.insert(place);
  }
  return ranks;
}

bool PlacedResult::fits(const Options& options) const {
  const std::optional<Choice>& choice = verdict().choice;
  if (options.full || (verdict().verified() && (!choice || own() == nullptr))) return false;
  return !options.fabric || (choice && choice->fabric == *options.fabric);
}

bool PlacedResult::is_firewalled_tcp() const {
  const std::optional<Choice>& choice = verdict().choice;
  return verdict().firewalled && choice && choice->fabric == Fabric::tcp && choice->network.empty();
}

void add_earlier_findings(PlacedResult& placed, const PlacedResult& earlier) {
  if (earlier.verdict().findings.empty()) return;
  std::map<std::string_view, int> ranks_now;
  for (std::size_t rank = 0; rank < placed.hosts.size(); ++rank) ranks_now[placed.hosts[rank]] = static_cast<int>(rank);
  for (const auto& [finding, ranks] : earlier.verdict().findings) {
    RankSet present;
    for (const std::string& host : hosts_of(earlier.hosts, ranks)) {
      if (const auto found = ranks_now.find(host); found != ranks_now.end()) present.insert(found->second);
    }
    add_to(placed.result.verdict.findings, finding, present);
  }
}

}  // namespace fabric_check
