// `fabric-check sweep`.
#include <fmt/core.h>
#include <unistd.h>

#include "core/base/system/lock.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/decide/decision.hpp"
#include "core/policy/testing/sweeping.hpp"
#include "core/report/json.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/admin/members.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/hooks/slurm_controller.hpp"

namespace fabric_check {
namespace {

std::chrono::seconds time_limit_in(const Arguments& arguments) {
  constexpr std::chrono::seconds least = 2 * least_sweep_time;
  const std::optional<std::chrono::seconds> limit = parse_duration(arguments.time_limit);
  if (!limit || *limit < least)
    throw std::runtime_error(fmt::format("--time-limit takes a time such as 10m or 2h, of at least {}s, not '{}'",
                                         least.count(), arguments.time_limit));
  return *limit;
}

// A site's prolog may reset the GPUs of a job, so no job may start until the prolog has run. Without one, nothing
// keeps a job from these nodes.
std::optional<Verdict> check_lot(const Hosts& hosts, const TestRequest& request, bool reserves) {
  std::optional<Verdict> verdict;
  const auto check = [&] {
    const Hub hub = run_check(without_allocation(), hosts, request, release_nodes);
    if (!hub.gives_way() && Clock::now() < request.deadline) verdict = hub.verdict();
  };
  try {
    if (reserves) {
      answer_of(run_if_idle(hosts, check));
    } else {
      check();
    }
  } catch (const Unanswered& error) {
    if (Clock::now() < request.deadline)
      verdict = undecided(incomplete_check(error.what()), RankSet::all(static_cast<int>(hosts.size())));
  }
  return verdict;
}

Lines sweep_lines(const SweepResults& results) {
  Lines lines = finding_lines(without_notes(results.tested.verdict.findings), results.tested.hosts, {.verbose = true});
  append(lines, outcome_lines(results.tested));
  if (!results.left.empty())
    lines.push_back(fmt::format("{}left for a later sweep: {}", message_prefix, fold_hosts(results.left)));
  return lines;
}

}  // namespace

Exit run_sweep(const Arguments& arguments) {
  require_root("sweep", "Slurm lets nobody else reach a node outside a job");
  const Time end = Clock::now() + time_limit_in(arguments);
  const Config config = begin_session(arguments);
  const bool has_own_prolog = site_has_own_prolog();
  if (!config.auto_test.value_or(!has_own_prolog))
    throw std::runtime_error(
        config.auto_test ? "nothing is swept, since auto_test is false"
                         : "a sweep would run the site's prolog on idle nodes; set auto_test = true if that is safe");
  or_throw(make_directories(run_root));
  const Result<Fd> lock = lock_file(std::string{run_root} + "/sweep.lock", Clock::now());
  if (!lock) throw Unanswered("another sweep is running on this machine");
  if (has_own_prolog) release_nodes_on_interrupt();

  const TestRequest request{
      .config = arguments.config, .timeout = config.timeout, .full = true, .deadline = end, .is_sweep = true};
  const Sweep sweep{.config = config,
                    .nodes = named_or_all_nodes(arguments, load_cluster(config)),
                    .end = end,
                    .reserves = has_own_prolog,
                    .look = [&] { return load_cluster(config); },
                    .check = [&](const Hosts& hosts) { return check_lot(hosts, request, has_own_prolog); },
                    .after_lot = [&](const ClusterView& cluster,
                                     const TestResults& lot) { clear_passed_switches(config, cluster, lot); }};
  const SweepResults results = sweep_nodes(sweep, *slurm_controller({.config = config}));
  print_lines(arguments.json ? Lines{test_json(results.tested, seconds_since_epoch())} : sweep_lines(results));
  return exit_for(results.tested.verdict);
}

}  // namespace fabric_check
