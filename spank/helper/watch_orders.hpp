// What a job's watcher on one node is started with.
#pragma once

#include "core/base/system/files.hpp"
#include "core/model/history.hpp"
#include "core/model/job/watched_port.hpp"
#include "core/model/options.hpp"
#include "core/step/earlier_result.hpp"

namespace fabric_check {

inline constexpr const char* watch_orders_variable = "FABRIC_CHECK_WATCH";

struct WatchOrders {
  static constexpr int version = 1;

  std::uint32_t job = 0;
  std::string hosts;
  int rank = 0;
  std::uint32_t owner = 0;
  bool is_roots = false;  // The prolog has started it. Else a step has, as the job's user.
  std::string restarts;
  std::string items;  // Of the job's option.
  std::string config_path;
  std::string addresses;  // As `learn_addresses` takes them.
  std::vector<WatchedPort> ports;
  std::vector<PortOfNode> lost_before;  // As in Course. Only a user's watcher needs them.
  FABRIC_CHECK_FIELDS(WatchOrders, job, hosts, rank, owner, is_roots, restarts, items, config_path, addresses, ports,
                      lost_before);

  [[nodiscard]] std::string socket_path() const;
  [[nodiscard]] Options options() const { return parse_options(items).value_or(Options{}); }
};

// With the job, its nodes and this node's ports. Those are none where there is nothing to watch.
WatchOrders watch_orders_for(const PlacedResult& placed, const Inventory& inventory, const History& history);

// It does nothing if the job has a watcher here already. Notes for the watcher queue up from when it returns.
Result<> start_watcher(const WatchOrders& orders, const std::string& partition);

}  // namespace fabric_check
