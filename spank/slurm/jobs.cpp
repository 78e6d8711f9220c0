#include "spank/slurm/jobs.hpp"

#include <csignal>
#include <span>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

// Releases name a job by its number, by a structure or by a pointer to one. This converts to whichever is asked for.
class JobId {
 public:
  explicit JobId(std::uint32_t job, std::uint32_t step = NO_VAL) {
    id_.job_id = job;
    id_.step_het_comp = NO_VAL;
    id_.step_id = step;
  }
  operator std::uint32_t() const { return id_.job_id; }
  operator slurm_step_id_t() const { return id_; }
  operator slurm_step_id_t*() { return &id_; }

 private:
  slurm_step_id_t id_{};
};

auto& id_in(auto& record) {
  if constexpr (requires { record.step_id.job_id; }) {
    return record.step_id.job_id;
  } else {
    return record.job_id;
  }
}

template <typename Kill>
int signal_step(Kill kill, std::uint32_t job, std::uint32_t step) {
  if constexpr (std::is_invocable_v<Kill, slurm_step_id_t*, int, int>) {
    return kill(JobId{job, step}, SIGKILL, 0);
  } else if constexpr (std::is_invocable_v<Kill, int, int, int, int>) {
    return kill(job, step, SIGKILL, 0);
  } else {
    return kill(job, step, SIGKILL);
  }
}

void free_jobs(job_info_msg_t* jobs) { FABRIC_CHECK_SLURM(slurm_free_job_info_msg)(jobs); }

Hosts hosts_in(const char* list) { return expand_hosts(text_of(list)).value_or(Hosts{}); }
// Gang scheduling may suspend a job as it starts.
bool is_running(const slurm_job_info_t& job) {
  const std::uint32_t base = job.job_state & JOB_STATE_BASE;
  return base == JOB_RUNNING || base == JOB_SUSPENDED;
}
std::uint32_t leader_of(const slurm_job_info_t& job) { return job.het_job_id != 0 ? job.het_job_id : id_in(job); }

Ending ending_of(const slurm_job_info_t& job) {
  switch (job.job_state & JOB_STATE_BASE) {
    case JOB_RUNNING:
    case JOB_SUSPENDED:
      return Ending::none;
    case JOB_PENDING:
      return Ending::requeued;
    case JOB_COMPLETE:
      return Ending::succeeded;
    case JOB_CANCELLED:
    case JOB_PREEMPTED:
      return Ending::cancelled;
    case JOB_TIMEOUT:
    case JOB_DEADLINE:
      return Ending::timed_out;
    default:
      return Ending::failed;
  }
}

JobRecord record_of(const slurm_job_info_t& info) {
  const bool pending = (info.job_state & JOB_STATE_BASE) == JOB_PENDING;
  // Slurm describes such a hold, and drops the words at a release. An administrator's own hold has another reason.
  const bool held_by_requeue = pending && info.priority == 0 && info.state_reason == WAIT_HELD_USER &&
                               text_of(info.state_desc).find("requeued") != std::string::npos;
  return {is_running(info),
          info.batch_flag != 0,
          info.requeue != 0,
          leader_of(info),
          text_of(info.batch_host),
          text_of(info.partition),
          info.resv_name != nullptr,
          hosts_in(info.nodes),
          {text_of(info.admin_comment), hosts_in(info.exc_nodes), hosts_in(info.req_nodes),
           static_cast<int>(info.num_nodes), info.restart_cnt, held_by_requeue},
          id_in(info),
          pending,
          (info.job_state & JOB_COMPLETING) != 0,
          (info.bitflags & BACKFILL_SCHED) != 0,
          info.priority,
          static_cast<int>(static_cast<std::int64_t>(info.nice) - NICE_OFFSET),
          info.submit_time,
          info.eligible_time,
          info.start_time,
          {},
          ending_of(info)};
}

Result<> result_of(int status, const char* what) {
  if (status != SLURM_SUCCESS) return slurm_failure(what);
  return {};
}

// In a federation, a look-up would otherwise ask every cluster.
constexpr std::uint16_t own_cluster = SHOW_ALL | SHOW_LOCAL;

using JobTable = Owned<job_info_msg_t, free_jobs>;

Result<JobTable> load_job_table() {
  job_info_msg_t* loaded = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_jobs)(0, &loaded, own_cluster) != SLURM_SUCCESS)
    return slurm_failure("cannot list the jobs");
  return JobTable{loaded};
}

// The job first. The number of an array also gives its tasks, which are left out.
Result<std::vector<JobRecord>> load_with_components(std::uint32_t job) {
  job_info_msg_t* loaded = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_job)(&loaded, JobId{job}, own_cluster) != SLURM_SUCCESS) {
    if (errno == ESLURM_INVALID_JOB_ID) return tl::unexpected(std::string{unknown_job_error});
    return slurm_failure("cannot look up the job");
  }
  const JobTable jobs{loaded};
  std::vector<JobRecord> records;
  for (const slurm_job_info_t& info : std::span{jobs->job_array, jobs->record_count}) {
    if (id_in(info) == job || leader_of(info) == job)
      records.insert(id_in(info) == job ? records.begin() : records.end(), record_of(info));
  }
  if (records.empty() || records.front().id != job) return tl::unexpected(std::string{unknown_job_error});
  for (const JobRecord& component : std::span{records}.subspan(1))
    records.front().other_components.push_back(component.id);
  return records;
}

}  // namespace

Result<JobRecord> load_job(std::uint32_t job) {
  return load_with_components(job).map([](const std::vector<JobRecord>& records) { return records.front(); });
}

std::vector<JobRecord> load_components(std::uint32_t job) {
  return load_with_components(job).value_or(std::vector<JobRecord>{});
}

Result<std::vector<JobRecord>> load_noted_jobs() {
  const Result<JobTable> table = load_job_table();
  if (!table) return tl::unexpected(table.error());
  const JobTable& jobs = *table;
  std::vector<JobRecord> noted;
  for (const slurm_job_info_t& info : std::span{jobs->job_array, jobs->record_count}) {
    if (text_of(info.admin_comment).find("fabric-check") != std::string::npos) noted.push_back(record_of(info));
  }
  return noted;
}

Result<bool> has_equal_ahead(const JobRecord& job, std::uint32_t priority) {
  const Result<JobTable> table = load_job_table();
  if (!table) return tl::unexpected(table.error());
  const JobTable& jobs = *table;
  const std::span all{jobs->job_array, jobs->record_count};
  // The requeue has reset the job's time of submission, and its number is all that is left of that.
  return std::any_of(all.begin(), all.end(), [&](const slurm_job_info_t& info) {
    return (info.job_state & JOB_STATE_BASE) == JOB_PENDING && info.priority == priority && id_in(info) < job.id &&
           contains(split(text_of(info.partition), ','), job.partition);
  });
}

Result<bool> runs_script(std::string node, std::uint32_t job) {
  job_step_pids_response_msg_t* answer = nullptr;
  const int status = FABRIC_CHECK_SLURM(slurm_job_step_get_pids)(JobId{job, SLURM_BATCH_SCRIPT}, node.data(), &answer);
  FABRIC_CHECK_SLURM(slurm_job_step_pids_response_msg_free)(answer);
  if (status == SLURM_SUCCESS || status == ESLURM_INVALID_JOB_ID) return status == SLURM_SUCCESS;
  return tl::unexpected(node + " does not say whether the script has begun");
}

Result<> update_job(std::uint32_t job, JobUpdate update) {
  job_desc_msg_t request;
  FABRIC_CHECK_SLURM(slurm_init_job_desc_msg)(&request);
  id_in(request) = job;
  std::string excluded = fold_hosts(update.excluded.value_or(Hosts{}));
  if (update.excluded) request.exc_nodes = excluded.data();
  if (update.admin_comment) request.admin_comment = update.admin_comment->data();
  if (update.requeueable) request.requeue = *update.requeueable ? 1 : 0;
  if (update.begin) request.begin_time = *update.begin;
  if (update.priority) request.priority = *update.priority;
  if (update.frees_priority) request.priority = INFINITE;
  if (update.nice) request.nice = NICE_OFFSET + *update.nice;
  return result_of(FABRIC_CHECK_SLURM(slurm_update_job)(&request), "cannot update the job");
}

Result<> requeue_job(std::uint32_t job, bool hold) {
  const std::uint32_t flags = JOB_RUNNING | (hold ? JOB_REQUEUE_HOLD : 0);
  return result_of(FABRIC_CHECK_SLURM(slurm_requeue)(JobId{job}, flags), "cannot requeue the job");
}

Result<> release_job(std::uint32_t job) {
  job_info_msg_t* loaded = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_job)(&loaded, JobId{job}, own_cluster) != SLURM_SUCCESS) {
    return slurm_failure("cannot release the job");
  }
  const JobTable jobs{loaded};
  for (const slurm_job_info_t& info : std::span{jobs->job_array, jobs->record_count}) {
    // A hold for MaxBatchRequeue has another reason, and stays.
    if (leader_of(info) != job || info.priority != 0 || info.state_reason != WAIT_HELD_USER) continue;
    if (Result<> released = update_job(id_in(info), {.frees_priority = true}); !released) return released;
  }
  return {};
}

Result<> notify_job(std::uint32_t job, std::string message) {
  return result_of(FABRIC_CHECK_SLURM(slurm_notify_job)(JobId{job}, message.data()), "cannot notify the job");
}

Result<> fail_job(std::uint32_t job) {
  // A wait status, as of exit(1).
  constexpr std::uint32_t status = 1 << 8;
  return result_of(FABRIC_CHECK_SLURM(slurm_complete_job)(JobId{job}, status), "cannot end the job");
}

Result<> signal_job(std::uint32_t job, int signal, Signalled whom) {
  const std::uint16_t flags =
      std::array<std::uint16_t, 3>{KILL_STEPS_ONLY, KILL_JOB_BATCH, 0}.at(static_cast<std::size_t>(whom));
  return result_of(FABRIC_CHECK_SLURM(slurm_kill_job)(JobId{job}, signal, flags), "cannot signal the job");
}

Result<> kill_step(std::uint32_t job, std::uint32_t step) {
  return result_of(signal_step(FABRIC_CHECK_SLURM(slurm_kill_job_step), job, step), "cannot end the step");
}

}  // namespace fabric_check
