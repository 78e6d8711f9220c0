#include <fmt/core.h>

#include "core/base/system/background.hpp"
#include "core/duties/recording.hpp"
#include "core/node/own_profile.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/step/step_protocol.hpp"
#include "core/store/result_file.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/applied_result.hpp"
#include "spank/hooks/hook.hpp"
#include "spank/hooks/job_events.hpp"
#include "spank/run_directory.hpp"
#include "spank/watcher_line.hpp"

namespace fabric_check {
namespace {

Exit record_job_end(const Hook& hook, std::uint32_t job) {
  const Duty duty = hook.duty();
  auto inventory = finish_by(duty.limit(counters_share), [] { return read_inventory_or_throw(""); });
  // A port that could not be read is not one that is gone.
  if (!inventory || unread_cause(*inventory, hook.config)) return Exit::unknown;
  limit_ports(*inventory);
  const std::vector<CounterEvent> events = record_counters(duty, inventory->ports, std::to_string(job));
  for (const CounterEvent& event : events) {
    hook.log(fmt::format("{} of {} rose by {} during the job", event.counter, event.port, event.increase));
  }
  auto report = read_result(kept_reports, job);
  if (report) {
    // A health check or another job's hook may have been the one to see a counter rise.
    for (const CounterEvent& event : rises_in(duty.own->history())) {
      if (event.since >= report->time) report->events.push_back(event);
    }
    if (!report->events.empty()) hook.note(write_result(kept_reports, *report));
    record_ended_job(hook, *report, events);
  }
  tell_running_jobs(hook, events);
  if (!events.empty() && has_news(duty.own->history())) sync_with_slurm(duty, {});
  return Exit::usable;
}

}  // namespace

Exit run_epilog(const Arguments& arguments) {
  const std::uint32_t job = number_from_slurmd("SLURM_JOB_ID");
  dismiss_roots_watcher(job, [&] { return watchers_end_share.of(site_timeout(arguments.config)); });
  if (make_directories(run_root)) std::ignore = replace_file(epilog_note, "", 0644);
  remove_applied_result(job);
  remove_stale_run_directories();
  return run_hook(arguments, job, [&](const Hook& hook) { return record_job_end(hook, job); });
}

}  // namespace fabric_check
