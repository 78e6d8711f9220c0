#include "spank/helper/watch_orders.hpp"

#include <unistd.h>

#include "core/base/codec.hpp"
#include "core/base/system/process.hpp"
#include "core/base/system/unix_socket.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/helper/site_program.hpp"

namespace fabric_check {

std::string WatchOrders::socket_path() const { return is_roots ? roots_watcher_path(job) : users_watcher_path(job); }

WatchOrders watch_orders_for(const PlacedResult& placed, const Inventory& inventory, const History& history) {
  WatchOrders orders{.job = placed.result.job, .hosts = placed.result.hosts, .rank = placed.rank};
  // A job that runs in spite of a failed check has been told all that there is to tell.
  if (placed.hosts.size() < 2 || placed.own() == nullptr || placed.verdict().outcome == Outcome::failed) return orders;
  for (const Port& port : inventory.ports) {
    if (!port.active() || !contains(placed.own()->usable, port.label())) continue;
    const PortRecord* record = record_of(history, port);
    orders.ports.push_back(WatchedPort::of(port, record != nullptr && record->far_end ? record->far_end->name : ""));
  }
  return orders;
}

Result<> start_watcher(const WatchOrders& orders, const std::string& partition) {
  const std::string path = orders.socket_path();
  if (connect_to(path)) return {};
  // Slurm kills a user's watcher with the step that started it.
  if (errno == ECONNREFUSED) unlink(path.c_str());

  Environment environment = site_program_environment();
  environment["SLURMD_NODENAME"] = expand_hosts(orders.hosts).value().at(orders.rank);
  environment["SLURM_JOB_PARTITION"] = partition;
  environment[watch_orders_variable] = encode_versioned(orders, WatchOrders::version);
  return listen_at(path).and_then([&](const Fd& listener) {
    return spawn_detached({own_executable(), "internal-watch", std::to_string(orders.job)},
                          environment_entries(environment), listener.get());
  });
}

}  // namespace fabric_check
