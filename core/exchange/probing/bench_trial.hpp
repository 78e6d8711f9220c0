// Pings each benched port once, so that a repaired rail or network comes back into use.
#pragma once

#include <map>
#include <set>

#include "core/exchange/machine.hpp"
#include "core/exchange/probing/ping.hpp"

namespace fabric_check {

class BenchTrial {
 public:
  // The constructor sends the pings.
  BenchTrial(const Inspection& own, const Card& target);

  void take_echo(const Ping& echo);

  // For the benched ports that have answered, the reasons why they were benched.
  [[nodiscard]] const std::set<Bench>& revived() const { return revived_; }
  // True if no echo has come yet, and some ping had a port in use at one end. An echo to such a ping is likely enough
  // to justify a short wait.
  [[nodiscard]] bool is_worth_waiting() const { return is_hopeful_ && revived_.empty(); }

 private:
  std::uint64_t target_token_;
  std::map<std::pair<int, int>, Bench> pinged_;  // By this node's port and the target's port.
  bool is_hopeful_ = false;
  std::set<Bench> revived_;
};

}  // namespace fabric_check
