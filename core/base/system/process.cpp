#include "core/base/system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>
#include <thread>

namespace fabric_check {
namespace {

using namespace std::chrono_literals;

constexpr int cannot_execute = 127;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec in a process that may have had threads, so it makes system calls only.
void isolate_child(int output, int input, int errors) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGCHLD, SIG_DFL);
  // The caller's standard streams may be closed, which puts the pipe among them.
  const int pipe = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
  const int complaints = errors < 0 ? -1 : fcntl(errors, F_DUPFD, STDERR_FILENO + 1);
  if (input == STDIN_FILENO) fcntl(input, F_SETFD, 0);
  const int null = fcntl(open("/dev/null", O_RDWR), F_DUPFD, STDERR_FILENO + 1);
  dup2(input < 0 ? null : input, STDIN_FILENO);
  dup2(pipe, STDOUT_FILENO);
  dup2(complaints < 0 ? null : complaints, STDERR_FILENO);
  close_files_from(STDERR_FILENO + 1);
}

// The child's id and output. `body` runs in the child and gives its exit status.
Result<std::pair<pid_t, Fd>> start(const std::function<int()>& body, int input = -1, int errors = -1) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("pipe");
  Fd reader{ends[0]};
  const Fd writer{ends[1]};
  const pid_t pid = ::fork();
  if (pid < 0) return system_failure("fork");
  if (pid > 0) return std::pair{pid, std::move(reader)};
  isolate_child(writer.get(), input, errors);
  try {
    _exit(body());
  } catch (...) {
    _exit(1);  // The parent's stack must not unwind a second time, here.
  }
}

}  // namespace

void execute(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  execvpe(arguments.front().c_str(), pointers_to(arguments).data(), pointers_to(environment).data());
}

void close_files_from(int first) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
#endif
  const long limit = std::min(sysconf(_SC_OPEN_MAX), 65536L);
  for (int fd = first; fd < limit; ++fd) close(fd);
}

std::optional<int> reap_child(pid_t pid, Time deadline) {
  for (Duration pause = 50us;; pause = std::min<Duration>(pause * 3 / 2, 20ms)) {
    int status = 0;
    const pid_t found = waitpid(pid, &status, WNOHANG);
    if (found == pid || (found < 0 && errno == ECHILD)) return status;
    if (Clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(pause);
  }
}

Result<Child> Child::spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& environment,
                           int input, int errors) {
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  if (access(argv[0], X_OK) != 0) return system_failure(argv[0]);
  const auto run = [&] {
    execve(argv[0], argv.data(), envp.data());
    return cannot_execute;
  };
  auto started = start(run, input, errors);
  if (!started) return tl::unexpected(started.error());
  return Child{started->first, std::move(started->second)};
}

Result<Child> Child::fork(const std::function<std::string()>& work) {
  auto started = start([&] { return write_all(STDOUT_FILENO, work()) ? 0 : 1; });
  if (!started) return tl::unexpected(started.error());
  return Child{started->first, std::move(started->second)};
}

Child::~Child() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  reap_child(pid_, Clock::now() + 100ms);
}

std::optional<std::string> Child::read_some(Time deadline) {
  pollfd readable{.fd = output_.get(), .events = POLLIN};
  int ready = 0;
  do {
    ready = poll(&readable, 1, milliseconds_until(deadline));
  } while (ready < 0 && errno == EINTR);
  if (ready <= 0) return std::nullopt;
  std::array<char, 16384> buffer;
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  return std::string(buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0);
}

std::string Child::read_output(Time deadline, std::size_t limit) {
  std::string output;
  while (output.size() <= limit) {
    const std::string piece = read_some(deadline).value_or("");
    if (piece.empty()) break;
    output += piece;
  }
  return output;
}

void Child::send_signal(int number) const {
  if (pid_ > 0) kill(pid_, number);
}

Result<> Child::wait(Time deadline) {
  const auto status = reap_child(pid_, deadline);
  if (!status) return tl::unexpected(std::string{"did not finish in time"});
  pid_ = -1;
  if (WIFSIGNALED(*status)) return tl::unexpected(std::string{"was killed: "} + strsignal(WTERMSIG(*status)));
  if (WEXITSTATUS(*status) != 0) return tl::unexpected("exited with status " + std::to_string(WEXITSTATUS(*status)));
  return {};
}

Result<std::string> Child::finish(Time deadline, std::size_t limit) {
  std::string output = read_output(deadline, limit);
  if (output.size() > limit) return tl::unexpected("wrote more than " + std::to_string(limit) + " bytes");
  if (auto ended = wait(deadline); !ended) return tl::unexpected(ended.error());
  return output;
}

Result<> spawn_detached(const std::vector<std::string>& arguments, const std::vector<std::string>& environment,
                        int input) {
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  const auto started = start(
      [&] {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        setsid();
        // The grandchild gets no signal when the child or this process dies.
        if (const pid_t pid = ::fork(); pid != 0) return pid < 0 ? 1 : 0;
        execve(argv[0], argv.data(), envp.data());
        return cannot_execute;
      },
      input);
  if (!started) return tl::unexpected(started.error());
  if (reap_child(started->first, Clock::now() + 1s) != 0) return tl::unexpected("cannot start " + arguments.front());
  return {};
}

std::string own_executable() {
  std::array<char, PATH_MAX> path{};
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  return {path.data(), length > 0 ? static_cast<std::size_t>(length) : 0};
}

}  // namespace fabric_check
