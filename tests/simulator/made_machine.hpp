// A made-up machine as sysfs would show it, with what its ports are plugged into.
#pragma once

#include "core/model/history.hpp"
#include "tests/simulator/cluster.hpp"

namespace fabric_check::simulator {

// Ports reach each other if they have the same `wiring`.
struct CardKind {
  int wiring = 0;
  double gbps = 400;
  std::string model = "CX7";
};

class MadeMachine {
 public:
  explicit MadeMachine(int node);

  // Each gives the last port that it adds.
  Port& add_infiniband(const CardKind& kind, int sm_lid = 1);
  // With no `subnet`, it has a /31 of its own.
  Port& add_roce(const CardKind& kind, std::optional<int> subnet);
  Port& add_other(Fabric fabric, const CardKind& kind);
  // It carries the default route.
  Port& add_management_nic(double gbps = 25);
  // Four functions of one card, whose subnet manager is inside the node.
  Port& add_gpu_switch_ports(const std::string& board);
  // One for each InfiniBand port that it has.
  void add_smi_devices();
  // On its first RoCE device.
  void add_representors(int count);
  // As a cloud's front-end NIC.
  Port& add_port_without_gid();

  Port& port(const std::string& label);
  Cable& cable(const std::string& label);
  void take_down(const std::string& label);
  void remove(const std::string& label);

  [[nodiscard]] Node as_node(std::int64_t now, const std::optional<Boot>& boot = {}) const;

  Inventory inventory;
  std::vector<Cable> cables;  // By port.
  Config config;
  History history;
  std::optional<AccessError> denial;  // Of every port.

 private:
  Port& add(Fabric fabric, const CardKind& kind);
  [[nodiscard]] std::size_t index_of(const std::string& label) const;

  int node_;
  int cards_ = 0;
};

}  // namespace fabric_check::simulator
