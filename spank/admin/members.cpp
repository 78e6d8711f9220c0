#include "spank/admin/members.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>

#include <filesystem>

#include "core/base/system/calls.hpp"
#include "core/base/system/process.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds ending_patience{10};
constexpr std::size_t max_complaint_bytes = 1 << 20;

SrunLine srun_with(std::vector<std::string> options, Environment environment) {
  options.insert(options.begin(), slurm_program("srun", own_variable("PATH")));
  // Where the plugin is installed, it would check this step too.
  environment[job_option_in_job] = "off";
  return {std::move(options), std::move(environment)};
}

// A shell stands between, so that the hub hears of a member that cannot be run at all. The task then stays until the
// hub ends its input, since slurmstepd cuts what a task that has ended still has to say in the middle of lines.
std::vector<std::string> member_command(const SrunLine& srun, const Hosts& hosts,
                                        const std::vector<std::string>& arguments) {
  const std::string script = fmt::format(
      R"sh(exec 3>&1; said=$("$0" "$@" 2>&1 >&3); printf '{}%s %s %.300s\n' "$SLURMD_NODENAME" "$?" "$said"; )sh"
      "exec timeout 60 cat >/dev/null",
      member_has_ended);
  std::vector<std::string> command = srun.command;
  const std::vector<std::string> shape = one_task_on_each(hosts.size());
  command.insert(command.end(), shape.begin(), shape.end());
  command.insert(command.end(), {"--nodelist=" + fold_hosts(hosts), "/bin/sh", "-c", script, own_executable()});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

// Keeps Ctrl-C and the like from this process until the step has been ended.
class HeldSignals {
 public:
  HeldSignals() : signals_(interrupting_signals()), arrivals_(signalfd(-1, &signals_, SFD_CLOEXEC | SFD_NONBLOCK)) {
    pthread_sigmask(SIG_BLOCK, &signals_, &earlier_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

  [[nodiscard]] int fd() const { return arrivals_.get(); }

  void die_if_one_came() const {
    signalfd_siginfo arrival{};
    if (read(arrivals_.get(), &arrival, sizeof arrival) <= 0) return;
    release_nodes();
    complain("interrupted: the test has been ended, with no result");
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    raise(static_cast<int>(arrival.ssi_signo));
  }

 private:
  std::unique_lock<std::mutex> delay_ = delay_interrupts();
  sigset_t signals_;
  sigset_t earlier_{};
  Fd arrivals_;
};

// Where srun can start no step yet, it waits, and prints at most a note.
std::string why_nothing_started(std::string_view complaints) {
  std::vector<std::string> errors;
  for (const std::string_view line : split(complaints, '\n')) {
    if (!line.starts_with("srun: ") || line.starts_with("srun: error: ") || line.starts_with("srun: fatal: "))
      errors.emplace_back(line);
  }
  return errors.empty() ? fmt::format("the job could take no step for {} s: it is busy, or its nodes are not ready",
                                      launch_patience.count())
                        : printable(join(errors, "; "), 400);
}

// Until the members have ended, there is no hope or time left, or a signal has come.
void relay_streams(Hub& hub, Child& srun, const Fd& input, const HeldSignals& signals, Duration patience,
                   const StepCare& care) {
  Time deadline = std::min(Clock::now() + launch_patience, care.deadline);
  std::string unsent;
  while (!hub.all_ended() && !hub.is_hopeless() && !hub.gives_way() && Clock::now() < deadline) {
    std::array<pollfd, 3> watched{{{.fd = signals.fd(), .events = POLLIN},
                                   {.fd = srun.fd(), .events = POLLIN},
                                   {.fd = unsent.empty() ? -1 : input.get(), .events = POLLOUT}}};
    poll(watched.data(), watched.size(), milliseconds_until(deadline));
    if (watched[0].revents != 0) return;
    if (const std::optional<std::string> output = srun.read_some(Clock::now())) {
      if (output->empty()) return;
      const bool had_started = hub.all_started();
      unsent += hub.relay(*output);
      if (!had_started && hub.all_started()) {
        deadline = std::min(Clock::now() + patience, care.deadline);
        care.all_started();
      }
    }
    const ssize_t count = unsent.empty() ? 0 : write(input.get(), unsent.data(), unsent.size());
    if (count != 0 && (count > 0 || errno != EAGAIN)) unsent.erase(0, count > 0 ? count : unsent.size());
  }
}

}  // namespace

SrunLine step_of_job(const std::string& job) {
  return srun_with({"--jobid=" + job, "--overlap"}, without_srun_options(inherited().environment));
}

SrunLine step_as_owner(const std::string& job, const std::string& uid, const std::string& gid) {
  SrunLine srun = srun_with({"--jobid=" + job, "--overlap", "--propagate=NONE"}, cluster_environment());
  // That user's process gets neither root's variables nor root's terminal.
  srun.command.insert(srun.command.begin(),
                      {"/usr/bin/setsid", "/usr/bin/setpriv", "--reuid=" + uid, "--regid=" + gid, "--clear-groups"});
  return srun;
}

SrunLine without_allocation() { return srun_with({"--no-allocate", "--propagate=NONE"}, cluster_environment()); }

SrunLine in_own_job(const std::string& partition, const std::string& gres) {
  SrunLine srun =
      srun_with({"--partition=" + partition, "--exclusive", "--immediate=10", "--time=5", "--propagate=NONE"},
                cluster_environment());
  if (!gres.empty()) srun.command.push_back("--gres=" + gres);
  return srun;
}

Hub run_members(const SrunLine& srun, const Hosts& hosts, const std::vector<std::string>& arguments, Duration patience,
                const StepCare& care) {
  const HeldSignals signals;
  const Fd errors{memfd_create("errors", MFD_CLOEXEC)};
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "pipe");
  Fd input{ends[1]};
  fcntl(input.get(), F_SETFL, O_NONBLOCK);
  const std::int64_t launched = seconds_since_epoch();
  Child child = or_throw(Child::spawn(member_command(srun, hosts, arguments), environment_entries(srun.environment),
                                      Fd{ends[0]}.get(), errors.get()));

  Hub hub{hosts};
  relay_streams(hub, child, input, signals, patience, care);
  input.reset();
  // What srun says of being ended is not why it waited.
  const std::string complaints =
      read_file("/proc/self/fd/" + std::to_string(errors.get()), max_complaint_bytes).value_or("");
  // srun then ends its step. If it were killed, the step would stay.
  if (!hub.all_ended()) child.send_signal(SIGTERM);
  std::ignore = child.finish(Clock::now() + ending_patience);
  const Hosts failed = contains(srun.command, "--no-allocate") ? undo_prolog_failures(complaints, launched) : Hosts{};
  signals.die_if_one_came();
  if (!failed.empty()) throw PrologFailed(failed);
  if (hub.heard_any()) return hub;
  throw Unanswered(fmt::format("srun started no task on {}: {}", fold_hosts(hosts), why_nothing_started(complaints)));
}

Hub run_check(const SrunLine& srun, const Hosts& hosts, const TestRequest& request,
              const std::function<void()>& all_started) {
  const std::string config = request.config.empty() ? "" : std::filesystem::absolute(request.config).string();
  // Root's members have as long again for their records.
  const Duration patience = 2 * request.timeout + extra_time(request.options(), static_cast<int>(hosts.size()));
  return run_members(srun, hosts, {"internal-member", fold_hosts(hosts), request.kind(), config}, patience,
                     {request.deadline, all_started});
}

Verdict check_over_streams(const SrunLine& srun, const Hosts& hosts, const TestRequest& request) {
  return run_check(srun, hosts, request, [] {}).verdict();
}

}  // namespace fabric_check
