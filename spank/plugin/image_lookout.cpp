#include "spank/plugin/image_lookout.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "core/base/system/file_identity.hpp"
#include "spank/plugin/helper.hpp"
#include "spank/plugin/neighbours.hpp"

namespace fabric_check {
namespace {

constexpr int lookout_pipe = STDERR_FILENO + 1;

// The pipe is closed when the task's program starts, however long its image takes to arrive.
[[noreturn]] void look_out(pid_t task, const StepRequest& request) {
  const std::string process = "/proc/" + std::to_string(task);
  const std::vector<std::string> arguments = helper_arguments("internal-image", request, {std::to_string(task)});
  const std::vector<std::string> environment = helper_environment();
  pollfd closed{.fd = lookout_pipe, .events = POLLIN};
  while (poll(&closed, 1, -1) < 0 && errno == EINTR) continue;
  // The kernel lets others look only once the program has been loaded.
  constexpr int most_tries = 200;
  int root = -1;
  for (int tries = 0; tries < most_tries && (root = open((process + "/root").c_str(), O_PATH)) < 0 && errno == EACCES;
       ++tries)
    usleep(500);
  if (root < 0 || identity_of(root) == identity_of("/")) _exit(0);
  dup2(root, STDIN_FILENO);
  close_files_from(lookout_pipe);
  execute(arguments, environment);
  _exit(1);
}

}  // namespace

void post_image_lookout(StepRequest request) {
  request.in_image = true;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Fd reader{ends[0]};
  const pid_t task = getpid();
  // The other end stays open here until the program starts. A grandchild is no child of that program's.
  const pid_t child = fork();
  if (child > 0) reap_child(child, Clock::now() + std::chrono::seconds{1});
  if (child != 0) return;
  if (fork() != 0) _exit(0);
  try {
    dup2(reader.get(), lookout_pipe);
    close_files_from(lookout_pipe + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    look_out(task, request);
  } catch (...) {
    _exit(1);
  }
}

}  // namespace fabric_check
