// A simulated node, as the protocol sees it.
#pragma once

#include "core/exchange/machine.hpp"
#include "tests/simulator/ethernet.hpp"
#include "tests/simulator/switches.hpp"

namespace fabric_check::simulator {

class NodeMachine : public Machine {
 public:
  NodeMachine(World& world, Switches& switches, Ethernet& ethernet, int rank)
      : world_(world), switches_(switches), rank_(rank), node_(world.cluster.nodes[rank]), tcp_(ethernet.open(rank)) {}

  [[nodiscard]] Time now() const override { return world_.now(rank_); }
  Inspection inspect(const Plan& plan) override;
  TcpProbe* tcp() override { return tcp_.get(); }
  [[nodiscard]] std::string host_name() const override { return world_.cluster.job.hosts[rank_]; }
  // It has one variable, which it sets whenever the libraries' own choice would not be the job's.
  Settlement settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) override;
  std::unique_ptr<Meter> open_meter(const std::string& label, const Choice& choice) override;
  std::vector<PortDetail> describe(const Choice& choice) override;

 private:
  World& world_;
  Switches& switches_;
  int rank_;
  const Node& node_;
  std::unique_ptr<TcpProbe> tcp_;
  std::map<std::string, int> measurements_;  // By port.
};

// The cable of the port with that label, which the node must have.
const Cable& cable_of(const Node& node, const std::string& label);

}  // namespace fabric_check::simulator
