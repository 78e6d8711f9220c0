#include "spank/helper/outside_jobs.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/system/calls.hpp"
#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/exchange/streams/hub.hpp"
#include "core/store/result_file.hpp"
#include "spank/helper/installed_files.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/prolog_failures.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/slurm/nodes.hpp"
#include "spank/slurm/reservations.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr const char* srun_failed = "srun ";

// A process tests one lot of nodes at a time.
struct StandingReservation {
  std::mutex mutex;
  std::string name;  // Empty: there is none.

  void remove() {
    if (!name.empty()) delete_reservation(std::exchange(name, ""));
  }
};

StandingReservation& standing_reservation() {
  static StandingReservation standing;
  return standing;
}

class TestReservation {
 public:
  explicit TestReservation(const Hosts& hosts) {
    const std::string name = fmt::format("fabric-check-test-{:x}", random_token() & 0xffffffff);
    const std::lock_guard guard{standing_reservation().mutex};
    made_ = create_reservation({name, hosts}, Lasts::a_test);
    if (made_.value_or(false)) standing_reservation().name = name;
  }
  TestReservation(const TestReservation&) = delete;
  TestReservation& operator=(const TestReservation&) = delete;
  ~TestReservation() { release_nodes(); }

  [[nodiscard]] std::optional<std::string> why_not_made() const {
    if (!made_) return made_.error();
    return *made_ ? std::nullopt : std::optional{std::string{"its name is taken"}};
  }

 private:
  Result<bool> made_;
};

ProgramOutput run_on_nodes(const Hosts& hosts, const std::vector<std::string>& arguments, Time deadline) {
  std::vector<std::string> command = one_task_on_each(hosts.size());
  command.insert(command.begin(), {"srun", "--no-allocate", "--quiet", "--nodelist=" + fold_hosts(hosts)});
  command.insert(command.end(), {"--input=none", "--propagate=NONE", own_executable()});
  command.insert(command.end(), arguments.begin(), arguments.end());
  const std::int64_t launched = seconds_since_epoch();
  ProgramOutput output = run_slurm_program(command, deadline);
  const std::string_view warning = "srun: do not allocate resources\n";
  if (output.errors.starts_with(warning)) output.errors.erase(0, warning.size());
  const Hosts failed = undo_prolog_failures(output.errors, launched);
  if (!failed.empty()) output.errors = fold_hosts(failed) + ": " + prolog_failure_text();
  return output;
}

}  // namespace

Verdict check_outside_jobs(const Hosts& hosts, const TestRequest& request) {
  const int count = static_cast<int>(hosts.size());
  const Time deadline = std::min(
      request.deadline, Clock::now() + launch_patience + request.timeout + extra_time(request.options(), count));
  const ProgramOutput output = run_on_nodes(
      hosts, {"internal-test", fmt::format("{:x}", random_token()), fold_hosts(hosts), request.kind(), request.config},
      deadline);
  if (const std::optional<StoredResult> result = result_in_output(output.text)) return result->verdict;
  const std::string complaint = output.errors.empty() ? "" : ": " + printable(trim(output.errors), 300);
  return undecided(
      incomplete_check(srun_failed + (output.ended ? "gave no verdict" : output.ended.error()) + complaint),
      RankSet::all(count));
}

bool needs_a_job(const Verdict& verdict) {
  const auto tells_of_srun = [](const Finding& finding) {
    return checks::check_incomplete.made(finding) && finding.message.starts_with(srun_failed);
  };
  return !checks::device_cgroup.nodes_in(verdict.findings).empty() ||
         !ranks_where(verdict.findings, tells_of_srun).empty();
}

Result<RankSet> run_if_idle(const Hosts& hosts, const std::function<void()>& work) {
  const TestReservation reservation{hosts};
  RankSet busy;
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    const Result<PoolNode> node = load_node(hosts[rank]);
    if (!node) return tl::unexpected(node.error());
    if (node->busy) busy.insert(rank);
  }
  if (!busy.empty()) return busy;
  if (const std::optional<std::string> cause = reservation.why_not_made(); cause && site_has_own_prolog())
    return tl::unexpected("Slurm made no reservation for the site's prolog: " + *cause);
  work();
  return busy;
}

void release_nodes() {
  const std::lock_guard guard{standing_reservation().mutex};
  standing_reservation().remove();
}

Verdict check_reserved(const Hosts& hosts, const TestRequest& request) {
  Verdict verdict;
  const Result<RankSet> busy = run_if_idle(hosts, [&] { verdict = check_outside_jobs(hosts, request); });
  if (!busy) return undecided(incomplete_check(busy.error()), RankSet::all(static_cast<int>(hosts.size())));
  return busy->empty() ? verdict : undecided(incomplete_check("not tested: a job has just started there"), *busy);
}

std::unique_lock<std::mutex> delay_interrupts() {
  static std::mutex delay;
  return std::unique_lock{delay};
}

void release_nodes_on_interrupt() {
  const sigset_t signals = interrupting_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread{[signals] {
    // The signal stays pending meanwhile, so that the owner of a running step sees it too.
    const Fd arrivals{signalfd(-1, &signals, SFD_CLOEXEC)};
    for (pollfd arrival{.fd = arrivals.get(), .events = POLLIN}; poll(&arrival, 1, -1) <= 0;) {
    }
    const std::unique_lock no_step_runs = delay_interrupts();
    int number = 0;
    sigwait(&signals, &number);
    // The lock is kept to the end, so that no further reservation is made. A second signal ends the process at once.
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    const std::lock_guard guard{standing_reservation().mutex};
    standing_reservation().remove();
    raise(number);
  }}.detach();
}

}  // namespace fabric_check
