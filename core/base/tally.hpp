// What most nodes have.
#pragma once

#include <map>

#include "core/base/rank_set.hpp"

namespace fabric_check {

template <typename Value>
class Tally {
 public:
  void add(const Value& value, const RankSet& ranks) {
    votes_[value] += ranks.size();
    total_ += ranks.size();
  }
  [[nodiscard]] int total() const { return total_; }

  [[nodiscard]] int votes_for(const Value& value) const { return votes_.contains(value) ? votes_.at(value) : 0; }

  // The most common value. In a tie, the greatest value wins.
  [[nodiscard]] Value usual() const {
    Value best{};
    int most = 0;
    for (const auto& [value, votes] : votes_) {
      if (votes < most) continue;
      best = value;
      most = votes;
    }
    return best;
  }

 private:
  std::map<Value, int> votes_;
  int total_ = 0;
};

}  // namespace fabric_check
