// A real node, or a captured or pasted one: observes, probes and corrects it as the protocol asks.
#pragma once

#include <functional>
#include <map>

#include "core/exchange/machine.hpp"
#include "core/model/history.hpp"
#include "core/node/node_context.hpp"
#include "core/node/settling.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/selection.hpp"

namespace fabric_check {

// Throws if `root` is not a captured machine.
Inventory read_inventory_or_throw(const std::string& root, Partitions partitions = Partitions::up_to_own);

class LocalMachine : public Machine {
 public:
  explicit LocalMachine(NodeContext context) : context_(std::move(context)) {}

  // Makes the first inspection now, so that it runs at the same time as those of the nodes higher in the tree.
  void inspect_ahead(const Plan& plan);
  [[nodiscard]] Time now() const override { return Clock::now(); }
  Inspection inspect(const Plan& plan) override;
  TcpProbe* tcp() override;
  [[nodiscard]] std::string host_name() const override;
  Settlement settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) override;
  std::unique_ptr<Meter> open_meter(const std::string& label, const Choice& choice) override;
  std::vector<PortDetail> describe(const Choice& choice) override;

  // Returns the last profile. If there is none, inspects the node without opening a port. Throws if the node cannot be
  // read.
  const Profile& look();

  // These two are as of the last inspection that could read the node.
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const Profile& profile() const { return profile_; }
  // The reasons for the last settlement.
  [[nodiscard]] const std::vector<Reasoning>& reasoning() const { return reasoning_; }

 private:
  [[nodiscard]] Partitions partitions_for(const Plan& plan) const;
  void query_mtus();
  void find_withheld_ports(Profile& profile) const;
  [[nodiscard]] Inventory as_probed(const Plan& plan) const;
  [[nodiscard]] Inspection inspect_again(const Plan& plan) const;
  void open_ports(const Plan& plan, const Inventory& inventory, Inspection& inspection) const;
  void check_access_of_user(const Plan& plan, const Inventory& inventory, Inspection& inspection) const;
  [[nodiscard]] std::vector<NamedPath> named_paths(const Inventory& inventory, const Profile& profile,
                                                   const Plan& plan) const;
  void predict(Profile& profile) const;

  NodeContext context_;
  Inventory inventory_;
  Profile profile_;
  std::optional<GpuLayout> gpus_;
  bool has_looked_ = false;
  bool has_probed_ = false;
  std::vector<Reasoning> reasoning_;
  std::optional<std::pair<Plan, Inspection>> ahead_;
  std::optional<std::unique_ptr<TcpProbe>> tcp_;
};

std::string own_host_name();

}  // namespace fabric_check
