// A real node, or a captured or pasted one: observes, probes and corrects it as the protocol asks.
#pragma once

#include <functional>
#include <map>

#include "core/exchange/machine.hpp"
#include "core/model/history.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/selection.hpp"

namespace fabric_check {

using AccessErrors = std::map<std::string, AccessError>;  // By port label.

struct NodeContext {
  std::function<Inventory()> read_inventory;
  // Counters are slow to read, so a check that a job waits for has none of this, and takes the history's.
  std::function<CounterSample(const std::vector<Port>&)> read_counters;
  bool opens_devices = true;
  Config config;
  History history;
  std::optional<Boot> boot;
  std::function<std::int64_t()> wall_clock = seconds_since_epoch;
  bool observing = false;
  bool alone = false;  // No other node takes part.
  Options options;
  Environment environment;        // The job's.
  LibrarySettings library_files;  // Only the job's user reads them, so the prolog has none.
  Memlock memlock;
  std::optional<Providers> providers;
  std::optional<std::vector<std::string>> stored_ports;
  // A job that was given no device is not refused for that. Only its user can ask for a check of such a job.
  bool runs_without_devices = false;
  std::function<bool()> runs_another_job = [] { return false; };
  // Where the caller is root: what keeps the job's user from these ports.
  std::function<AccessErrors(const std::vector<Port>&)> access_of_user;
};

// Throws if `root` is not a captured machine.
Inventory read_inventory_or_throw(const std::string& root);

// The job's choice in one node's own names.
Selection selection_of(const Inventory& inventory, const Choice& choice, std::vector<std::string> usable,
                       ExportWhen export_when);

class LocalMachine : public Machine {
 public:
  explicit LocalMachine(NodeContext context) : context_(std::move(context)) {}

  // Makes the first survey now, while the nodes above this one in the tree make theirs.
  void survey_ahead(const Plan& plan);
  [[nodiscard]] Time now() const override { return Clock::now(); }
  Survey survey(const Plan& plan) override;
  TcpProbe* tcp() override;
  [[nodiscard]] std::string host_name() const override;
  Settlement settle(const Choice& choice, const std::optional<std::vector<std::string>>& usable) override;
  std::unique_ptr<Meter> open_meter(const std::string& label, const Choice& choice) override;

  // A survey that opens no port. Throws if the node cannot be read.
  const Profile& look();

  // These two are as of the last survey that could read the node.
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const Profile& profile() const { return profile_; }
  // Behind the last settlement.
  [[nodiscard]] const std::vector<Reasoning>& reasoning() const { return reasoning_; }

 private:
  void query_mtus();
  void find_withheld_ports(Profile& profile) const;
  [[nodiscard]] Inventory granted_inventory(const NodeView& node) const;
  void open_ports(const Plan& plan, Survey& survey) const;
  [[nodiscard]] Corrections corrections_for(const NodeView& node, const Choice& choice,
                                            const std::vector<std::string>& usable) const;
  void predict(Profile& profile) const;

  NodeContext context_;
  Inventory inventory_;
  Profile profile_;
  std::vector<Reasoning> reasoning_;
  std::optional<std::pair<Plan, Survey>> ahead_;
  std::optional<std::unique_ptr<TcpProbe>> tcp_;
};

std::string own_host_name();

}  // namespace fabric_check
