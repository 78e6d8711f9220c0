#include "spank/hooks/job_events.hpp"

#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/step/earlier_result.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

Marks events_of(const Hook& hook, const StoredResult& result, std::vector<CounterEvent> risen) {
  const auto placed = PlacedResult::from(result, result.job, hook.node);
  const Settlement* own = placed ? placed->own() : nullptr;
  if (own == nullptr || !result.verdict.lets_job_run()) return {};
  std::erase_if(risen, [&](const CounterEvent& event) { return event.since < result.time; });
  return mid_run_events(risen, own->usable, seconds_since_epoch());
}

Result<> add_to_admin_comment(std::uint32_t job, Marks events, const std::string& node) {
  for (Mark& event : events) event.subject = node;
  return open_slurm().and_then([&] { return load_job(job); }).and_then([&](const JobRecord& record) {
    const std::string comment = with_events(record.queued.admin_comment, events);
    return comment == record.queued.admin_comment ? Result<>{} : update_job(job, {.admin_comment = comment});
  });
}

void keep_on_node(const Hook& hook, const Marks& events, std::uint32_t job) {
  hook.note(history_file(hook.node).update(
      [&](History history) { return with_events(std::move(history), events, std::to_string(job)); }));
}

}  // namespace

void tell_running_jobs(const Hook& hook, const std::vector<CounterEvent>& risen) {
  if (risen.empty()) return;
  const Time limit = std::min(hook.deadline, Clock::now() + comment_share.of(hook.config.timeout));
  for (const std::string& name : list_directory(applied_results)) {
    const auto job = parse_integer<std::uint32_t>(name);
    if (!job || job == hook.job) continue;
    const Marks events = events_of(hook, read_result(applied_results, *job).value_or(StoredResult{}), risen);
    if (events.empty()) continue;
    // Nodes that write to one job together can undo each other, so each keeps its own too.
    keep_on_node(hook, events, *job);
    finish_by(limit, [id = *job, events, node = hook.node] { return add_to_admin_comment(id, events, node); });
  }
}

void record_ended_job(const Hook& hook, const StoredResult& report, const std::vector<CounterEvent>& risen) {
  if (const Marks events = events_of(hook, report, risen); !events.empty()) keep_on_node(hook, events, report.job);
}

}  // namespace fabric_check
