#include "core/exchange/probing/load_trial.hpp"

#include <algorithm>
#include <utility>

namespace fabric_check {

LoadTrial::LoadTrial(Machine& machine, int rank, const NodeView& node, const Choice& choice,
                     const std::vector<std::string>& rails)
    : rank_(rank) {
  for (const std::string& label : rails) {
    const PortView* port = port_named(node, label);
    std::unique_ptr<Meter> meter = port == nullptr ? nullptr : machine.open_meter(label, choice);
    // A rail with no meter keeps its place in the list, because the two nodes pair their meters by index.
    addresses_.push_back(meter ? CardMeter{port->position, meter->address()} : CardMeter{});
    meters_.push_back(std::move(meter));
  }
}

void LoadTrial::start(int target, const std::vector<CardMeter>& theirs) {
  if (std::exchange(has_started_, true)) return;
  const Turn turn_of_a_pair = rank_ < target ? Turn::first : Turn::second;
  for (std::size_t index = 0; index < std::min(meters_.size(), theirs.size()); ++index) {
    if (!meters_[index] || theirs[index].address.empty()) continue;
    meters_[index]->start(theirs[index].address, target == rank_ ? Turn::alone : turn_of_a_pair);
    running_[index] = {.from = rank_, .to = target, .rail = addresses_[index].rail, .to_rail = theirs[index].rail};
  }
}

void LoadTrial::take_results() {
  std::erase_if(running_, [&](const auto& running) {
    const std::optional<Measurement> result = meters_[running.first]->result();
    if (!result) return false;
    PairFigure& figure = figures_.emplace_back(running.second);
    figure.latency_us = result->latency_us;
    figure.gbps = result->gbps;
    figure.is_steady = result->is_steady;
    figure.flows = result->flows;
    figure.lost_flows = result->lost_flows;
    figure.datagrams = result->datagrams;
    figure.lost_datagrams = result->lost_datagrams;
    return true;
  });
}

}  // namespace fabric_check
