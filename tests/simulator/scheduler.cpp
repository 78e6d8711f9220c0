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

JobRecord* SchedulerState::find_job(std::uint32_t id) {
  if (id < first_other_job) return &job;
  const auto found = other_jobs.find(id);
  return found == other_jobs.end() ? nullptr : &found->second;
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
                               .batch_host = hosts.front(),
                               .allocated = hosts,
                               .queued = {.nodes = static_cast<int>(hosts.size())},
                               .id = simulated_job,
                               .priority = usual_priority}};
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

Result<JobRecord*> Scheduler::call_about(const char* kind, std::uint32_t job) {
  return call(kind).and_then([&]() -> Result<JobRecord*> {
    if (JobRecord* record = state_.find_job(job)) return record;
    return tl::unexpected(std::string{unknown_job_error});
  });
}

bool Scheduler::run_until(Time deadline, std::function<void()> work) {
  const Time limit = std::max(deadline, now_);
  work();
  return std::exchange(now_, std::min(now_, limit)) <= limit;
}

Result<PoolNode> Scheduler::load_node(const std::string& name) {
  return call("node").map([&] { return state_.node(name); });
}

Result<JobRecord> Scheduler::load_job(std::uint32_t job) {
  return call_about("job", job).map([](const JobRecord* record) { return *record; });
}

std::vector<JobRecord> Scheduler::load_components(std::uint32_t job) {
  const Result<JobRecord> record = load_job(job);
  return record ? std::vector{*record} : std::vector<JobRecord>{};
}

Result<bool> Scheduler::has_equal_ahead(const JobRecord& /*job*/, std::uint32_t /*priority*/) {
  return call("job table").map([&] { return state_.has_equal_ahead; });
}

Result<bool> Scheduler::runs_script(const std::string& /*node*/, std::uint32_t /*job*/) { return state_.runs_script; }

Result<> Scheduler::set_node_weight(const std::string& name, std::uint32_t weight) {
  return call("node weight").map([&] { state_.node(name).weight = weight; });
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

Result<> Scheduler::set_node_comment(const std::string& name, const std::string& comment,
                                     std::optional<std::uint32_t> weight) {
  return call("node comment").map([&] {
    PoolNode& node = state_.node(name);
    node.comment = comment;
    node.weight = weight.value_or(node.weight);
  });
}

Verdict Scheduler::test(const Hosts& hosts, Reserve /*reserve*/, Time deadline) {
  if (!call("test")) return {};
  if (state_.test) return state_.test(hosts);
  if (state_.pair_passes(hosts.at(0), hosts.at(1))) return {.outcome = Outcome::ok, .choice = Choice{Fabric::ib}};
  now_ = std::max(now_, deadline);
  return {};
}

Result<> Scheduler::update_job(std::uint32_t id, const JobUpdate& update) {
  return call_about("job update", id).map([&](JobRecord* record) {
    JobRecord& job = *record;
    job.queued.admin_comment = update.admin_comment.value_or(job.queued.admin_comment);
    job.queued.excluded = update.excluded.value_or(job.queued.excluded);
    job.requeueable = update.requeueable.value_or(job.requeueable);
    job.begin = update.begin.value_or(job.begin);
    job.priority = update.priority.value_or(job.priority);
    if (update.frees_priority) job.priority = usual_priority;
    if (update.priority || update.frees_priority) job.nice = 0;
    job.nice = update.nice.value_or(job.nice);
    state_.is_pinned = (state_.is_pinned || update.priority) && !update.frees_priority;
  });
}

Result<> Scheduler::requeue_job(std::uint32_t leader, bool hold) {
  return call_about("requeue", leader).and_then([&](JobRecord* record) -> Result<> {
    JobRecord& job = *record;
    if (!job.requeueable) return tl::unexpected(std::string{"the job may not be requeued"});
    job.running = false;
    job.pending = true;
    job.submitted = wall_clock;
    ++job.queued.restarts;
    state_.held = hold;
    return {};
  });
}

Result<> Scheduler::leave_follower(const FollowUp& work) {
  state_.follower = work;
  return {};
}

Result<> Scheduler::fail_job(std::uint32_t job, const std::string& /*notice*/) {
  return call_about("fail", job).map([&](JobRecord* record) {
    record->running = false;
    state_.failed = true;
  });
}

Result<> Scheduler::tell_job(std::uint32_t leader, const std::string& notice) {
  return call_about("tell", leader).map([&](JobRecord* /*record*/) { state_.told.push_back(notice); });
}

Result<> Scheduler::signal_job(std::uint32_t leader, int signal, Signalled whom) {
  return call_about("signal", leader).map([&](JobRecord* /*record*/) { state_.signals.emplace_back(signal, whom); });
}

}  // namespace fabric_check::simulator
