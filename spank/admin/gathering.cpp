#include "spank/admin/gathering.hpp"

#include <unistd.h>

#include "core/base/codec.hpp"
#include "core/store/journal_file.hpp"
#include "spank/admin/errand.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/accounting.hpp"

namespace fabric_check {
namespace {

// Nothing if it may be asked. A site's prolog may reset the GPUs of a job that runs.
std::optional<std::string> reason_to_skip(const PoolNode& node, const Config& config, bool has_own_prolog) {
  if (getuid() != 0) return "only root can reach nodes";
  if (!config.auto_test.value_or(!has_own_prolog))
    return has_own_prolog ? "to reach them would run the site's prolog, which takes auto_test = true"
                          : "auto_test is false";
  if (node.absent) return "they do not respond, or are powered down";
  if (node.busy && has_own_prolog) return "a job runs there, and to reach them would run the site's prolog";
  return std::nullopt;
}

void gather_journals(const Config& config, PeriodSources& sources) {
  const bool has_own_prolog = site_has_own_prolog();
  Hosts asked;
  for (const PoolNode& node : sources.pool) {
    const std::optional<std::string> reason = reason_to_skip(node, config, has_own_prolog);
    (reason ? sources.skipped[*reason] : asked).push_back(node.name);
  }
  const auto answers = ask_nodes(asked, "internal-journal", {std::to_string(sources.since)});
  for (const std::string& node : asked) {
    const Result<Marks> journal = answers.at(node).and_then(
        [](const std::string& text) { return decode_versioned<Marks>(text, journal_version); });
    if (journal) {
      sources.journals[node] = *journal;
    } else {
      sources.skipped[journal.error()].push_back(node);
    }
  }
}

}  // namespace

PeriodSources gather_period(const std::vector<PoolNode>& pool, const std::vector<JobRecord>& jobs, const Config& config,
                            std::int64_t since) {
  PeriodSources sources{since, pool};
  std::string start = time_text(since);
  std::ranges::replace(start, ' ', 'T');
  // sacct goes by when a job may start, and for a refused one that is up to an hour ahead.
  const auto accounted = accounted_comments({"--allusers", "--starttime=" + start, "--endtime=now+2hours"});
  if (accounted) {
    sources.job_comments = *accounted;
  } else {
    complain("without the jobs that have ended: " + accounted.error());
  }
  for (const JobRecord& job : jobs) sources.job_comments[job.id] = job.queued.admin_comment;
  gather_journals(config, sources);
  return sources;
}

// HOSTS SINCE
Exit run_journal_task(const std::vector<std::string>& arguments) {
  const auto since = arguments.size() == 2 ? parse_integer<std::int64_t>(arguments[1]) : std::nullopt;
  if (!since) throw std::runtime_error("internal-journal is for 'fabric-check status' to run");
  give_answer(arguments[0], encode_versioned(read_journal(journal_path(own_node_name()), *since), journal_version));
  return Exit::usable;
}

}  // namespace fabric_check
