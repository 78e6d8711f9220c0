#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "core/base/system/fd.hpp"
#include "core/probe/ofi/libfabric.hpp"
#include "spank/admin/session.hpp"
#include "spank/build_info.hpp"
#include "spank/cli/command_line.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/slurmd_cgroups.hpp"

namespace fabric_check {
namespace {

// Once a process has threads, each growth of its table of files waits for the kernel's next grace period: tens of
// milliseconds. So it is grown now.
void reserve_file_table() {
  constexpr int most_files = 1000;
  const Fd high{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, most_files)};
}

// [PATH]. The hooks' script ends a helper that is stuck after this many seconds.
Exit print_timeout(const std::vector<std::string>& arguments) {
  std::puts(std::to_string(site_timeout(arguments.empty() ? "" : arguments.front()).count()).c_str());
  return Exit::usable;
}

// For the Ansible role, which deletes that file in a removal.
Exit print_metrics_file() {
  std::puts(site_config("", "").value_or(Config{}).metrics_file.c_str());
  return Exit::usable;
}

Exit dispatch(const std::vector<std::string>& words) {
  const std::string command = words.empty() ? "" : words.front();
  if (!command.starts_with("internal-")) return run_command_line(words);
  const std::vector<std::string> rest{words.begin() + 1, words.end()};
  if (command == "internal-timeout") return print_timeout(rest);
  if (command == "internal-metrics-file") return print_metrics_file();
  if (command == "internal-access") return run_access(rest);
  constexpr std::array outlive_the_job{"internal-notify", "internal-tell", "internal-follow", "internal-farewell",
                                       "internal-prolog"};
  if (contains(outlive_the_job, command) && getuid() == 0) join_slurmd_cgroups();
  if (command == "internal-notify") return run_notifier(rest);
  if (command == "internal-tell") return run_teller(rest);
  if (command == "internal-watch") return run_watcher();
  if (command == "internal-follow") return run_follower(rest);
  if (command == "internal-farewell") return run_farewell(rest);
  if (command == "internal-prolog") return run_prolog_aside(rest);
  if (command == "internal-test") return run_test_task(rest);
  if (command == "internal-member") return run_test_member(rest);
  if (command == "internal-capture") return run_capture_member(rest);
  if (command == "internal-ticket") return run_ticket_task(rest);
  if (command == "internal-doctor") return run_doctor_task(rest);
  if (command == "internal-survey") return run_survey_task(rest);
  if (command == "internal-journal") return run_journal_task(rest);
  const auto more = rest.begin() + std::min(rest.size(), StepRequest{}.arguments().size());
  const auto request = StepRequest::from_arguments({rest.begin(), more});
  if (request && command == "internal-afterwards") return run_afterwards(*request, {more, rest.end()});
  if (request && command == "internal-image") return run_image_look(*request, {more, rest.end()});
  if (request && command == "internal-step") return run_step(*request);
  if (request && command == "internal-rouse") return run_rouse(*request);
  if (request && command == "internal-end-step") return run_end_step(*request);
  throw std::runtime_error(std::string{"this helper is version "} + build_info::version +
                           ", and its caller is another");
}

}  // namespace
}  // namespace fabric_check

int main(int count, char** words) {
  using fabric_check::Exit;
  fabric_check::inherited() = {fabric_check::own_environment(), signal(SIGPIPE, SIG_IGN)};
  fabric_check::reserve_file_table();
  Exit status = Exit::bad_input;
  try {
    fabric_check::prepare_for_libfabric();
    status = fabric_check::dispatch({words + 1, words + count});
  } catch (const fabric_check::Unanswered& error) {
    std::fflush(stdout);
    fabric_check::complain(error.what());
    status = Exit::unknown;
  } catch (const std::exception& error) {
    fabric_check::complain(error.what());
  }
  if (std::fflush(stdout) != 0 && errno != EPIPE) {
    fabric_check::complain(fabric_check::system_failure("standard output").value());
    status = Exit::bad_input;
  }
  // An abandoned thread may still be inside a library, whose destructors must therefore not run.
  _exit(static_cast<int>(status));
}
