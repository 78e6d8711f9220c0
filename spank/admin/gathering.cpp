#include "spank/admin/gathering.hpp"

#include <unistd.h>

#include "core/base/codec.hpp"
#include "core/store/journal_file.hpp"
#include "spank/admin/inquiry.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/accounting.hpp"

namespace fabric_check {
namespace {

// Nothing if the nodes may be asked.
std::optional<std::string> reason_not_to_ask(const Config& config) {
  if (getuid() != 0) return "only root can reach nodes";
  const bool has_own_prolog = site_has_own_prolog();
  if (config.auto_test.value_or(!has_own_prolog)) return std::nullopt;
  return has_own_prolog ? "to reach them would run the site's prolog, which takes auto_test = true"
                        : "auto_test is false";
}

void gather_journals(const Config& config, PeriodSources& sources) {
  Hosts hosts;
  for (const PoolNode& node : sources.pool) hosts.push_back(node.name);
  if (const std::optional<std::string> reason = reason_not_to_ask(config)) {
    sources.skipped[*reason] = hosts;
    return;
  }
  const NodeAnswers answers = ask_nodes(sources.pool, hosts, "internal-journal", {std::to_string(sources.since)});
  for (const std::string& node : hosts) {
    if (const Result<Marks> journal = answers.at(node).as<Marks>(journal_version)) {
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
