// One node's meters in a round of `full`. All rails of the node are loaded at the same time.
#pragma once

#include "core/exchange/machine.hpp"

namespace fabric_check {

class LoadTrial {
 public:
  // `rails` are the labels of the ports that the job uses.
  LoadTrial(Machine& machine, int rank, const NodeView& node, const Choice& choice,
            const std::vector<std::string>& rails);

  [[nodiscard]] const std::vector<CardMeter>& addresses() const { return addresses_; }

  // Only the first call has an effect. For a loopback, pass this node's own rank and addresses.
  void start(int target, const std::vector<CardMeter>& theirs);
  void take_results();

  [[nodiscard]] bool is_running() const { return !running_.empty(); }
  [[nodiscard]] const std::vector<PairFigure>& figures() const { return figures_; }

 private:
  int rank_;
  std::vector<std::unique_ptr<Meter>> meters_;
  std::vector<CardMeter> addresses_;
  bool has_started_ = false;
  std::map<std::size_t, PairFigure> running_;  // By index in `meters_`.
  std::vector<PairFigure> figures_;
};

inline constexpr std::chrono::milliseconds meter_poll_interval{20};

}  // namespace fabric_check
