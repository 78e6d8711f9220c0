#include "tests/simulator/scheduler.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace fabric_check::simulator {

PoolNode& SchedulerState::node(const std::string& name) {
  // Most pools list n0, n1 and so on, in order.
  const std::size_t likely = parse_integer<std::size_t>(name.substr(1)).value_or(0);
  if (likely < pool.size() && pool[likely].name == name) return pool[likely];
  return pool.at(std::find_if(pool.begin(), pool.end(), [&](const PoolNode& one) { return one.name == name; }) -
                 pool.begin());
}

Hosts SchedulerState::drained() const {
  Hosts names;
  for (const PoolNode& one : pool) {
    if (one.drained_by_us()) names.push_back(one.name);
  }
  return names;
}

int SchedulerState::tables_fetched() const {
  int count = 0;
  for (const auto& [kind, times] : calls) count += kind.ends_with(" table") ? times : 0;
  return count;
}

SchedulerState running_job(const Hosts& hosts, int spares) {
  SchedulerState state{.job = {.running = true,
                               .batch = true,
                               .requeueable = true,
                               .leader = simulated_job,
                               .allocated = hosts,
                               .queued = {.nodes = static_cast<int>(hosts.size())}}};
  for (const std::string& host : hosts) state.pool.push_back({host});
  for (int spare = 0; spare < spares; ++spare) state.pool.push_back({"spare" + std::to_string(spare)});
  return state;
}

Result<> Scheduler::call(const char* kind) {
  if (now_ >= exit) return tl::unexpected(std::string{"the process has ended"});
  meanwhile(kind);
  ++state_.calls[kind];
  now_ += latency;
  return {};
}

bool Scheduler::run_until(Time deadline, std::function<void()> work) {
  const Time limit = std::max(deadline, now_);
  work();
  return std::exchange(now_, std::min(now_, limit)) <= limit;
}

Result<PoolNode> Scheduler::load_node(const std::string& name) {
  return call("node").map([&] { return state_.node(name); });
}

Result<JobRecord> Scheduler::load_job(std::uint32_t /*job*/) {
  return call("job").map([&] { return state_.job; });
}

std::vector<std::string> Scheduler::admin_comments(std::uint32_t /*job*/) {
  return call("job") ? std::vector{state_.job.queued.admin_comment} : std::vector<std::string>{};
}

Result<std::map<std::string, Hosts>> Scheduler::partitions(const std::string& /*wanted*/) {
  return call("partition").map([&] {
    std::map<std::string, Hosts> all;
    for (const PoolNode& node : state_.pool) all[state_.job.partition].push_back(node.name);
    return all;
  });
}

std::optional<Census> Scheduler::recall_census() {
  const std::optional<KeptCensus>& kept = *census;
  return kept && wall_clock < kept->until ? std::optional{kept->census} : std::nullopt;
}

void Scheduler::keep_census(const Census& kept, std::chrono::seconds lifetime) {
  *census = {kept, wall_clock + lifetime.count()};
}

Result<> Scheduler::resume_node(const PoolNode& node) {
  return call("resume").map([&] {
    PoolNode& own = state_.node(node.name);
    state_.on_resume(own);
    own.drained = own.down = false;
    own.reason.clear();
  });
}

Result<std::vector<PoolNode>> Scheduler::load_pool() {
  return call("node table").map([&] { return state_.pool; });
}

Result<std::set<std::string>> Scheduler::nodes_of_other_jobs(std::uint32_t /*job*/) {
  return call("job table").map([&] { return state_.shared_nodes; });
}

Result<bool> Scheduler::reserve(const Reservation& reservation, Lasts /*lasts*/) {
  return call("reserve").map([&] {
    std::vector<Reservation>& all = state_.reservations;
    if (std::any_of(all.begin(), all.end(), [&](const Reservation& one) { return one.name == reservation.name; }))
      return false;
    all.push_back(reservation);
    return true;
  });
}

void Scheduler::unreserve(const std::string& name) {
  if (call("unreserve")) std::erase_if(state_.reservations, [&](const Reservation& one) { return one.name == name; });
}

Result<> Scheduler::drain_node(const std::string& name, const std::string& reason) {
  return call("drain").map([&] {
    PoolNode& node = state_.node(name);
    node.drained = true;
    node.reason = reason;
    node.reason_time = wall_clock;
    state_.on_drain(node);
  });
}

SwitchTree Scheduler::switch_tree() { return !state_.tree.empty() && call("topology") ? state_.tree : SwitchTree{}; }

Result<> Scheduler::set_node_comment(const std::string& name, const std::string& comment) {
  return call("node comment").map([&] { state_.node(name).comment = comment; });
}

Verdict Scheduler::test(const Hosts& hosts, Reserve /*reserve*/, Time deadline) {
  if (!call("test")) return {};
  if (state_.test) return state_.test(hosts);
  if (state_.pair_passes(hosts.at(0), hosts.at(1))) return {.outcome = Outcome::ok, .choice = Choice{Fabric::ib}};
  now_ = std::max(now_, deadline);
  return {};
}

Result<> Scheduler::set_admin_comment(std::uint32_t /*job*/, const std::string& comment) {
  return call("comment").map([&] { state_.job.queued.admin_comment = comment; });
}

Result<> Scheduler::requeue_job(const JobRecord& /*leader*/, bool hold) {
  return call("requeue").map([&] {
    state_.job.running = false;
    state_.held = hold;
  });
}

Result<> Scheduler::exclude_nodes(std::uint32_t /*job*/, const Hosts& nodes) {
  return call("exclude").map([&] { state_.job.queued.excluded = nodes; });
}

Result<> Scheduler::postpone_job(std::uint32_t /*job*/, std::chrono::seconds /*delay*/) { return call("postpone"); }

Result<> Scheduler::fail_job(std::uint32_t /*job*/, const std::string& /*notice*/) {
  return call("fail").map([&] {
    state_.job.running = false;
    state_.failed = true;
  });
}

}  // namespace fabric_check::simulator
