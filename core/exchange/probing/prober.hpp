// One node's work in a probing round: answer pings, and probe each target once the target's card has arrived.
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
  // `rails` lists the ports that the job will use. A round that measures probes only those ports.
  Prober(Machine& machine, const Plan& plan, int rank, const Topology& topology, const std::vector<std::string>& rails);

  void check_names(const std::optional<Launcher>& launcher);
  void take_card(int from, const Card& card);
  void take_listening(int from, bool ready, const std::string& fault);
  void answer_pings(Time now);
  // Returns the targets that should now be asked whether they are listening.
  std::vector<int> advance(Time now);

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] const NodeView& view() const { return inspection_.view; }
  // False for a short time after an echo had to wait for its address to resolve, or could not be sent.
  [[nodiscard]] bool has_answered_all(Time now) const { return now >= echoes_held_until_; }
  // Why this node could not send an echo. Empty if no send has failed.
  [[nodiscard]] const std::string& echo_fault() const { return echo_fault_; }

  [[nodiscard]] bool finished() const;
  [[nodiscard]] Time wake_time(Time now) const;
  [[nodiscard]] std::vector<int> fds() const;
  void summarize(Summary& summary) const;

  // This node's ports that are open or cannot be probed, without the ports that found no partner on some target.
  [[nodiscard]] PortMask viable_ports() const;
  // The target's port in use at the same position as `own`. Zero if there is none.
  [[nodiscard]] PortMask level_with(int target, const PortView& own) const;
  // The target's ports that `own_ports` reach. Returns all ports if that is not known.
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
  bool had_late_echo_ = false;  // An echo to a ping of an earlier round arrived, from a node that was delayed.
};

}  // namespace fabric_check
