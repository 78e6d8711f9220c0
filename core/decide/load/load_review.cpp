#include "core/decide/load/load_review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/median.hpp"
#include "core/checks/check.hpp"
#include "core/decide/load/path_losses.hpp"

namespace fabric_check {
namespace {

// With only two ports, either could be the outlier.
constexpr std::size_t fewest_identical_ports = 3;
constexpr int measurements_that_confirm = 2;
// A busy node makes a healthy port look slow, and may stay busy for some time. It does not make a port lose packets. So
// a slow port gets more extra rounds than a loss does.
constexpr int loopbacks_for_a_slow_card = 3;
constexpr int pairings_for_a_slow_port = 6;
constexpr int pairings_for_a_loss = 2;

struct Best {
  double value = 0;
  int witnesses = 0;  // How many measurements are reliable enough to be evidence against the port.

  void take_rate(const PairFigure& figure) {
    value = std::max(value, figure.gbps);
    witnesses += figure.is_steady || figure.gbps == 0 ? 1 : 0;
  }

  void take_latency(double latency_us) {
    if (latency_us <= 0) return;
    value = witnesses++ == 0 ? latency_us : std::min(value, latency_us);
  }
};

struct LoadedPort {
  PortDetail detail;
  std::string sort;      // Equal on the same rail of identical nodes.
  std::string siblings;  // Equal on the identical ports of one node.
  Best sent;
  Best received;
  Best latency;
  Best loopback;
  bool was_counted = false;
  bool has_lost = false;
};

using LoadedPorts = std::map<RailPort, LoadedPort>;

LoadedPorts ports_in_details(const Grouped<std::vector<PortDetail>>& details) {
  LoadedPorts ports;
  for (const auto& [node, ranks] : details) {
    for (const int rank : ranks.list()) {
      for (const PortDetail& port : node) {
        const std::string make = fmt::format("{}/{:g}/{}", port.model, port.rate_gbps, port.slot);
        ports[{rank, port.rail}] = {port, fmt::format("{} rail {}", make, port.rail),
                                    fmt::format("{} node {}", make, rank)};
      }
    }
  }
  return ports;
}

bool has_loss(const PairFigure& figure) { return is_lossy(figure, Lost::flows) || is_lossy(figure, Lost::datagrams); }

void take_figure(const PairFigure& figure, LoadedPorts& ports) {
  const auto from = ports.find({figure.from, figure.rail});
  const auto to = ports.find({figure.to, figure.to_rail});
  if (from == ports.end() || to == ports.end()) return;
  LoadedPort& sender = from->second;
  LoadedPort& receiver = to->second;
  // Some cards cannot write to themselves at all, which harms no job between nodes.
  if (from == to && figure.gbps > 0) sender.loopback.take_rate(figure);
  if (from == to) return;
  for (LoadedPort* end : {&sender, &receiver}) {
    end->was_counted = end->was_counted || figure.lost_flows < figure.flows;
    end->has_lost = end->has_lost || has_loss(figure);
  }
  sender.latency.take_latency(figure.latency_us);
  if (receiver.detail.rate_gbps >= sender.detail.rate_gbps) sender.sent.take_rate(figure);
  if (sender.detail.rate_gbps >= receiver.detail.rate_gbps) receiver.received.take_rate(figure);
}

// The median of one figure, for each group of identical ports that is large enough.
class Medians {
 public:
  Medians(const LoadedPorts& ports, Best LoadedPort::*figure) {
    std::map<std::string, std::vector<double>> values;
    for (const auto& [place, port] : ports) {
      if ((port.*figure).value <= 0 && (port.*figure).witnesses == 0) continue;
      for (const std::string* group : {&port.sort, &port.siblings}) values[*group].push_back((port.*figure).value);
    }
    for (auto& [group, all] : values) {
      if (all.size() >= fewest_identical_ports) medians_[group] = median_of(std::move(all));
    }
  }

  [[nodiscard]] double of(const std::string& group) const { return medians_.contains(group) ? medians_.at(group) : 0; }

 private:
  std::map<std::string, double> medians_;
};

class LoadJudging {
 public:
  LoadJudging(const Hosts& hosts, const std::vector<PairFigure>& figures, LoadedPorts ports)
      : hosts_(hosts), figures_(figures), ports_(std::move(ports)) {}

  [[nodiscard]] Grouped<Finding> findings(int least_witnesses) const {
    Grouped<Finding> found;
    for (const auto& [place, port] : ports_) {
      Assessment own;
      run_checks(&Check::on_figures, figures_of(place, least_witnesses), RankSet::of(place.rank), own);
      merge_into(found, own.findings);
    }
    return found;
  }

  [[nodiscard]] std::vector<MeasuredPort> measured() const {
    std::map<std::string, RankSet> nodes_by_model;
    for (const auto& [place, port] : ports_) nodes_by_model[port.detail.model].insert(place.rank);
    std::vector<MeasuredPort> all;
    for (const auto& [place, port] : ports_) {
      const PortFigures figures = figures_of(place, 0);
      all.push_back({.rank = place.rank,
                     .detail = port.detail,
                     .gbps = std::min(port.sent.value, port.received.value),
                     .latency_us = port.latency.value,
                     .loopback_gbps = port.loopback.value,
                     .pairs_compared = is_settled(figures.gbps, std::min(port.sent.witnesses, port.received.witnesses)),
                     .loopback_compared = is_settled(
                         figures.loopback_gbps.usual > 0 ? figures.loopback_gbps : figures.loopback_gbps_over_time,
                         port.loopback.witnesses),
                     .has_identical_nodes =
                         std::cmp_greater_equal(nodes_by_model[port.detail.model].size(), fewest_identical_ports),
                     .is_lossless = port.was_counted && !port.has_lost});
    }
    return all;
  }

 private:
  static bool is_settled(const Compared& gbps, int witnesses) {
    return gbps.usual > 0 && gbps.own > 0 && (!gbps.is_slow() || witnesses >= measurements_that_confirm);
  }

  [[nodiscard]] PortFigures figures_of(const RailPort& place, int least_witnesses) const {
    const LoadedPort& port = ports_.at(place);
    const auto compared = [&](const Best& best, double usual) {
      return Compared{best.value, best.witnesses >= least_witnesses ? usual : 0};
    };
    const auto loss_in = [&](const std::map<RailPort, PathLoss>& losses) {
      return losses.contains(place) ? std::optional{losses.at(place)} : std::nullopt;
    };
    const double repeatability = repeatabilities_.contains(port.sort) ? repeatabilities_.at(port.sort) : 1;
    const Compared sent = compared(port.sent, repeatability * sent_.of(port.sort));
    const Compared received = compared(port.received, repeatability * received_.of(port.sort));
    const double identical_cards = loopback_.of(port.sort) > 0 ? loopback_.of(port.sort) : loopback_.of(port.siblings);
    return {.hosts = hosts_,
            .port = port.detail.label,
            .gbps = received.is_slow() && !sent.is_slow() ? received : sent,
            .latency_us = compared(port.latency, latency_.of(port.sort)),
            .loopback_gbps = compared(port.loopback, identical_cards),
            .loopback_gbps_over_time = compared(port.loopback, port.detail.earlier_loopback_gbps),
            .flows = loss_in(lost_flows_),
            .datagrams = loss_in(lost_datagrams_)};
  }

  // By sort: the share of its best that a pair typically reaches when it is measured again. A slow port or a narrow
  // uplink is slow every time, and leaves this near 1. Busy nodes lower it, and a port's best is then partly luck.
  [[nodiscard]] std::map<std::string, double> repeatabilities() const {
    std::map<std::pair<RailPort, RailPort>, std::vector<double>> rates;
    for (const PairFigure& figure : figures_) {
      if (figure.from != figure.to && figure.gbps > 0)
        rates[{{figure.from, figure.rail}, {figure.to, figure.to_rail}}].push_back(figure.gbps);
    }
    std::map<std::string, std::vector<double>> shares;
    for (auto& [pair, all] : rates) {
      const auto sender = ports_.find(pair.first);
      std::ranges::sort(all, std::greater{});
      for (std::size_t index = 1; sender != ports_.end() && index < all.size(); ++index)
        shares[sender->second.sort].push_back(all[index] / all.front());
    }
    std::map<std::string, double> typical;
    for (auto& [sort, all] : shares) typical[sort] = median_of(std::move(all));
    return typical;
  }

  const Hosts& hosts_;
  const std::vector<PairFigure>& figures_;
  LoadedPorts ports_;
  Medians sent_{ports_, &LoadedPort::sent};
  Medians received_{ports_, &LoadedPort::received};
  std::map<std::string, double> repeatabilities_ = repeatabilities();
  Medians latency_{ports_, &LoadedPort::latency};
  Medians loopback_{ports_, &LoadedPort::loopback};
  std::map<RailPort, PathLoss> lost_flows_ = find_path_losses(figures_, Lost::flows);
  std::map<RailPort, PathLoss> lost_datagrams_ = find_path_losses(figures_, Lost::datagrams);
};

}  // namespace

LoadReview review_load(const Hosts& hosts, const std::vector<PairFigure>& figures,
                       const Grouped<std::vector<PortDetail>>& details) {
  LoadedPorts ports = ports_in_details(details);
  for (const PairFigure& figure : figures) take_figure(figure, ports);
  const LoadJudging judging{hosts, figures, std::move(ports)};
  LoadReview review{judging.findings(measurements_that_confirm), judging.measured()};

  Assessment odd_ones;
  run_checks(&Check::on_details, {hosts, review.ports}, ranks_in(details), odd_ones);
  merge_into(review.findings, odd_ones.findings);

  const Grouped<Finding> doubts = judging.findings(1);
  const auto is_doubted = [&](const Check& check) { return !check.nodes_in(doubts).empty(); };
  if (is_doubted(checks::card_slow)) review.further_loopbacks = loopbacks_for_a_slow_card;
  if (std::ranges::any_of(figures, has_loss)) review.further_pairings = pairings_for_a_loss;
  if (is_doubted(checks::bandwidth_outlier) || is_doubted(checks::latency_outlier))
    review.further_pairings = pairings_for_a_slow_port;
  return review;
}

Verdict with_review(Verdict verdict, const LoadReview& review) {
  verdict.measured = review.ports;
  for (const auto& [finding, ranks] : std::exchange(verdict.findings, {})) {
    const auto is_the_same = [&earlier = finding](const Finding& found) {
      return found.port == earlier.port && (found.code == earlier.code || checks::found_slow.made(earlier));
    };
    RankSet replaced = ranks_where(review.findings, is_the_same);
    for (const MeasuredPort& port : checks::found_slow.made(finding) ? review.ports : std::vector<MeasuredPort>{}) {
      if (port.detail.label == finding.port && has_judged(port, finding.observed)) replaced.insert(port.rank);
    }
    add_to(verdict.findings, finding, ranks.without(replaced));
  }
  merge_into(verdict.findings, review.findings);
  return verdict;
}

bool has_judged(const MeasuredPort& port, std::string_view code) {
  if (code == checks::card_slow.code) return port.loopback_compared;
  if (code == checks::bandwidth_outlier.code || code == checks::latency_outlier.code) return port.pairs_compared;
  const Check* check = find_check(code);
  return check != nullptr && check->on_details != nullptr ? port.has_identical_nodes : port.is_lossless;
}

}  // namespace fabric_check
