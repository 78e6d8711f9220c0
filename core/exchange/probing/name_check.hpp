// Does what an MPI launcher's daemons do: resolves a node's host name, and connects to an ephemeral port there.
#pragma once

#include <optional>

#include "core/base/system/clock.hpp"
#include "core/checks/addressing/addressing.hpp"
#include "core/exchange/machine.hpp"

namespace fabric_check {

class NameCheck {
 public:
  enum class Whose { own, first_nodes };
  // A node's own name is only resolved. The first node's name is also dialled if `dials` is set, or if the name
  // resolves to an address that the first node does not have.
  NameCheck(TcpProbe& tcp, Whose whose, Launcher node, bool dials);
  NameCheck(const NameCheck&) = delete;
  NameCheck& operator=(const NameCheck&) = delete;
  ~NameCheck();

  void advance(Time now);
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] Time next_tick() const { return finished_ ? Time::max() : next_tick_; }
  [[nodiscard]] const std::optional<Finding>& finding() const { return finding_; }

 private:
  void take_addresses(const std::vector<std::string>& addresses);
  void take_dial(const DialResult& result);
  void start_dial(int connections);
  void end_with(Finding finding);
  [[nodiscard]] HostName name() const;
  [[nodiscard]] bool belongs_to_node(const std::string& address) const;

  TcpProbe& tcp_;
  Whose whose_;
  Launcher node_;
  bool dials_;
  Time next_tick_;
  int ticks_left_;  // Counted in ticks and not in time, so that a delayed node reports no false timeout.
  std::string address_;
  std::optional<int> dial_;
  bool redialled_ = false;
  bool finished_ = false;
  std::optional<Finding> finding_;
};

}  // namespace fabric_check
