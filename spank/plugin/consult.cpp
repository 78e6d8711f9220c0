#include "spank/plugin/consult.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/base/system/lock.hpp"
#include "core/base/text.hpp"
#include "core/model/config.hpp"
#include "core/model/options.hpp"
#include "spank/plugin/helper.hpp"
#include "spank/plugin/shortcut.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_directive_bytes = 64 << 20;
constexpr std::chrono::seconds end_step_patience{5};
// Lengths of the step's lock file.
constexpr off_t helper_started = 1;
constexpr off_t step_refused = 2;

bool has_order(const std::vector<Directive>& directives, Order order) {
  return std::any_of(directives.begin(), directives.end(), [&](const Directive& one) { return one.order == order; });
}

std::chrono::milliseconds timeout_in(const Directive& directive) {
  return std::min<std::chrono::milliseconds>(std::chrono::milliseconds{parse_integer<int>(directive.value).value_or(0)},
                                             max_timeout);
}

// `extra` is the time that the step's option adds to the timeout.
Result<std::vector<Directive>> run_helper(const StepRequest& request, char** job_environment, Duration extra) {
  const Time started = Clock::now();
  Time deadline = started + min_timeout;
  if (auto written = write_environment(request, job_environment); !written) return tl::unexpected(written.error());
  auto helper = start_helper("internal-step", request);
  if (!helper) return tl::unexpected(helper.error());

  std::vector<Directive> directives;
  std::string stream;
  std::size_t bytes = 0;
  for (auto piece = helper->read_some(deadline); piece && !piece->empty(); piece = helper->read_some(deadline)) {
    if ((bytes += piece->size()) > max_directive_bytes || Clock::now() > deadline) break;
    for (Directive& directive : take_directives(stream += *piece)) {
      if (directive.order == Order::timeout) {
        deadline = started + timeout_in(directive) + extra;
      } else if (directive.order == Order::say) {
        say_to_user(directive.value);
      } else if (directive.order == Order::output) {
        write_all(STDOUT_FILENO, directive.value);
      } else {
        directives.push_back(std::move(directive));
      }
    }
  }
  const Result<> ended = helper->wait(deadline);
  if (has_order(directives, Order::complete)) return directives;
  if (!directives.empty() && directives.back().order == Order::give_up) return tl::unexpected(directives.back().value);
  return tl::unexpected("the helper " + (ended ? "gave no verdict" : ended.error()));
}

std::vector<Directive> consult_helper(const StepRequest& request, char** job_environment, bool is_first_task) {
  const Options options = parse_options(request.items.value_or("")).value_or(Options{});
  const Duration extra = extra_time(options, request.script ? max_full_nodes : request.nodes);
  const std::string saved = request.directory() + "/directives";
  // A little longer than its holder may take.
  auto lock = lock_file(request.lock_file(), Clock::now() + max_timeout + extra + std::chrono::milliseconds{500});
  if (!lock) return unknown_verdict(request, job_environment, lock.error(), is_first_task);
  if (auto stream = read_file(saved, max_directive_bytes)) return take_directives(*stream);

  // The lock's length takes no room, and so tells later tasks what became of the first even where /run is full.
  const off_t progress = lseek(lock->get(), 0, SEEK_END);
  if (progress == step_refused) return {{Order::refuse}, {Order::complete}};
  if (progress != 0 || ftruncate(lock->get(), helper_started) != 0)
    return unknown_verdict(request, job_environment, "", false);

  auto result = run_helper(request, job_environment, extra);
  std::vector<Directive> directives =
      result ? *result : unknown_verdict(request, job_environment, result.error(), true);
  const Result<> shared = replace_file(saved, encode_directives(directives), 0600);
  // The node's other tasks will find no directives, and its tasks must all be treated alike.
  const bool refuses = has_order(directives, Order::refuse) && ftruncate(lock->get(), step_refused) == 0;
  if (result && !shared && !refuses) directives = unknown_verdict(request, job_environment, shared.error(), true);
  lock->reset();
  if (has_order(directives, Order::end_step)) {
    if (auto ender = start_helper("internal-end-step", request)) ender->wait(Clock::now() + end_step_patience);
  }
  return directives;
}

}  // namespace

std::vector<Directive> directives_for(const StepRequest& request, char** job_environment, bool is_first_task) {
  if (auto shortcut = find_shortcut(request, job_environment)) return std::move(*shortcut);
  return consult_helper(request, job_environment, is_first_task);
}

std::vector<Directive> unknown_verdict(const StepRequest& request, char** job_environment, const std::string& why,
                                       bool says_so) {
  if (access(refused_path(request.job).c_str(), F_OK) == 0) {
    if (says_so && request.rank == 0) say_to_user("job refused before it started; 'fabric-check report' has the cause");
    return {{Order::refuse}, {Order::complete}};
  }
  const Environment job = environment_from(job_environment);
  // Where a step's nodes meet, the deciding one names any that is silent. Elsewhere no other node would know.
  const bool nodes_meet = request.typed || (request.items && !job.contains(result_variable));
  if (says_so && request.rank == 0) {
    say_to_user("unknown: the fabric was not checked, and the job runs: " + printable(why));
  } else if (says_so && !nodes_meet) {
    say_to_user("unknown: " + printable(variable_in(job, "SLURMD_NODENAME")) +
                ": its tasks run with no correction: " + printable(why));
  }
  return {{Order::set, verdict_variable, "unknown"}};
}

bool was_refused(const StepRequest& request) {
  struct stat lock {};
  return lstat(request.lock_file().c_str(), &lock) == 0 && lock.st_size == step_refused;
}

void say_to_user(const std::string& line) { write_all(STDERR_FILENO, "fabric-check: " + line + "\n"); }

}  // namespace fabric_check
