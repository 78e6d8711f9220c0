// One ping for each benched port, so that a rail or a network that has been repaired comes back into use.
#pragma once

#include <map>
#include <set>

#include "core/exchange/machine.hpp"
#include "core/exchange/probing/ping.hpp"

namespace fabric_check {

class BenchTrial {
 public:
  // It sends the pings.
  BenchTrial(const Inspection& own, const Card& target);

  void take_echo(const Ping& echo);

  // Why the ports that have answered were benched.
  [[nodiscard]] const std::set<Bench>& revived() const { return revived_; }
  // Some ping had a port in use at one end, so its echo is likely enough to be given a moment.
  [[nodiscard]] bool is_worth_waiting() const { return is_hopeful_ && revived_.empty(); }

 private:
  std::uint64_t target_token_;
  std::map<std::pair<int, int>, Bench> pinged_;  // By our port and theirs.
  bool is_hopeful_ = false;
  std::set<Bench> revived_;
};

}  // namespace fabric_check
