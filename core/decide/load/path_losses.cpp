#include "core/decide/load/path_losses.hpp"

#include <algorithm>
#include <set>

namespace fabric_check {
namespace {

// Other jobs' traffic may cause the loss of a datagram or two.
constexpr int least_lost_datagrams = 3;

struct Counted {
  int lost = 0;
  int tried = 0;
};

Counted counted_in(const PairFigure& figure, Lost what) {
  if (what == Lost::datagrams) return {figure.lost_datagrams, figure.datagrams};
  return figure.lost_flows == figure.flows ? Counted{} : Counted{figure.lost_flows, figure.flows};
}

struct Dealings {
  std::set<RailPort> partners;
  std::set<RailPort> lossy_partners;
  std::set<int> lossy_rounds;
  Counted sum;  // Summed over the lossy measurements only.

  [[nodiscard]] bool loses_with_nearly_all() const {
    return lossy_partners.size() >= 2 && 4 * lossy_partners.size() >= 3 * partners.size();
  }
};

std::map<RailPort, Dealings> dealings_in(std::span<const PairFigure> figures, Lost what) {
  std::map<RailPort, Dealings> all;
  for (const PairFigure& figure : figures) {
    const Counted counted = counted_in(figure, what);
    if (counted.tried == 0) continue;
    const RailPort from{figure.from, figure.rail};
    const RailPort to{figure.to, figure.to_rail};
    for (const auto& [own, other] : {std::pair{from, to}, std::pair{to, from}}) {
      Dealings& dealings = all[own];
      dealings.partners.insert(other);
      if (!is_lossy(figure, what)) continue;
      dealings.lossy_partners.insert(other);
      dealings.lossy_rounds.insert(figure.round);
      dealings.sum = {dealings.sum.lost + counted.lost, dealings.sum.tried + counted.tried};
    }
  }
  return all;
}

// The ports that cause their own losses. Ports behind a bad uplink also lose with nearly all partners, but they pass
// with each other, so they are not blamed.
std::set<RailPort> ports_at_fault(const std::map<RailPort, Dealings>& all) {
  const auto is_suspect = [&](const RailPort& port) { return all.at(port).loses_with_nearly_all(); };
  const auto is_witness = [&](const RailPort& port) {
    const Dealings& own = all.at(port);
    return !is_suspect(port) && own.lossy_partners.size() < own.partners.size() &&
           std::ranges::all_of(own.lossy_partners, is_suspect);
  };
  std::set<RailPort> found;
  for (const auto& [port, dealings] : all) {
    const auto shares_its_fate = [&own = dealings, &is_suspect](const RailPort& other) {
      return is_suspect(other) && !own.lossy_partners.contains(other);
    };
    if (is_suspect(port) && std::ranges::none_of(dealings.partners, shares_its_fate) &&
        std::ranges::count_if(dealings.lossy_partners, is_witness) >= 2)
      found.insert(port);
  }
  return found;
}

}  // namespace

bool is_lossy(const PairFigure& figure, Lost what) {
  return counted_in(figure, what).lost >= (what == Lost::datagrams ? least_lost_datagrams : 1);
}

std::map<RailPort, PathLoss> find_path_losses(std::span<const PairFigure> figures, Lost what) {
  const std::map<RailPort, Dealings> all = dealings_in(figures, what);
  const std::set<RailPort> at_fault = ports_at_fault(all);
  std::vector<PairFigure> unexplained{figures.begin(), figures.end()};
  std::erase_if(unexplained, [&](const PairFigure& figure) {
    return at_fault.contains({figure.from, figure.rail}) || at_fault.contains({figure.to, figure.to_rail});
  });

  std::map<RailPort, PathLoss> losses;
  const auto add = [&](const RailPort& port, const Dealings& dealings) {
    if (dealings.lossy_rounds.size() < 2) return;
    PathLoss& loss = losses[port] = {dealings.sum.lost, dealings.sum.tried, {}, at_fault.contains(port)};
    for (const RailPort& partner : dealings.lossy_partners) loss.partners.insert(partner.rank);
  };
  for (const RailPort& port : at_fault) add(port, all.at(port));
  for (const auto& [port, dealings] : dealings_in(unexplained, what)) add(port, dealings);
  return losses;
}

}  // namespace fabric_check
