// One node's share of a probing round: it answers pings, and probes each node whose card it is given.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "core/decide/topology.hpp"
#include "core/exchange/probing/edge.hpp"
#include "core/exchange/probing/load_trial.hpp"
#include "core/exchange/probing/name_check.hpp"

namespace fabric_check {

class Prober {
 public:
  // `rails`, in the tournament, are the ports that the job will use; no other is probed.
  Prober(Machine& machine, const Plan& plan, int rank, const Topology& topology, const std::vector<std::string>& rails);

  void check_names(const std::optional<Launcher>& launcher);
  void take_card(int from, const Card& card);
  void take_listening(int from, bool ready, const std::string& fault);
  void answer_pings(Time now);
  // Gives the targets that should now be asked whether they are listening.
  std::vector<int> advance(Time now);

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] const NodeView& view() const { return inspection_.view; }
  // No echo of ours is stuck behind an address that has yet to resolve.
  [[nodiscard]] bool has_answered_all(Time now) const { return now >= echoes_held_until_; }
  // Why an echo could not leave, or empty.
  [[nodiscard]] const std::string& echo_fault() const { return echo_fault_; }

  [[nodiscard]] bool finished() const;
  [[nodiscard]] Time wake_time(Time now) const;
  [[nodiscard]] std::vector<int> fds() const;
  void summarize(Summary& summary) const;

  // Our open ports, less those that found no partner on some node.
  [[nodiscard]] PortMask viable_ports() const;
  // The target's open port at the position of one of ours, if there is one.
  [[nodiscard]] PortMask level_with(int target, const PortView& own) const;
  // All ports, if that is not known.
  [[nodiscard]] PortMask reached_on(int target, PortMask own_ports) const;

 private:
  [[nodiscard]] bool send_controls() const;
  [[nodiscard]] bool is_measuring() const { return load_ && load_->is_running(); }

  TcpProbe* tcp_;
  std::string host_name_;
  Plan plan_;
  int rank_;
  std::vector<int> targets_;
  int ring_target_;
  Inspection inspection_;
  Card card_;
  std::map<int, Edge> edges_;
  std::list<NameCheck> names_;
  std::optional<LoadTrial> load_;
  Time echoes_held_until_;
  std::string echo_fault_;
  bool had_late_echo_ = false;  // To a ping of an earlier round, from a node that was held up.
};

}  // namespace fabric_check
