#include "spank/plugin/outpost.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/base/system/cgroups.hpp"
#include "core/base/system/process.hpp"
#include "core/model/config.hpp"
#include "core/model/options.hpp"
#include "spank/plugin/consult.hpp"
#include "spank/plugin/missing_prolog.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_answer_bytes = 64 << 20;
constexpr int outpost_socket = STDERR_FILENO + 1;

// The task's output, its errors, its root and its working directory.
using PassedFiles = std::array<int, 4>;

// One byte, with those files.
class FileMessage {
 public:
  FileMessage() = default;
  FileMessage(const FileMessage&) = delete;
  FileMessage& operator=(const FileMessage&) = delete;

  bool send(int socket, const PassedFiles& files) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    *header = {.cmsg_len = CMSG_LEN(sizeof files), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), files.data(), sizeof files);
    return sendmsg(socket, &message_, MSG_NOSIGNAL) == 1;
  }

  std::optional<PassedFiles> receive(int socket) {
    PassedFiles files{};
    const cmsghdr* header = recvmsg(socket, &message_, MSG_CMSG_CLOEXEC) == 1 ? CMSG_FIRSTHDR(&message_) : nullptr;
    if (header == nullptr || header->cmsg_len != CMSG_LEN(sizeof files)) return std::nullopt;
    std::memcpy(files.data(), CMSG_DATA(header), sizeof files);
    return files;
  }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(PassedFiles))> control_{};
  msghdr message_{
      .msg_iov = &data_, .msg_iovlen = 1, .msg_control = control_.data(), .msg_controllen = control_.size()};
};

// The request is the task's StepRequest and then its environment, each entry ending in a NUL.
void serve(const TaskUser& user) {
  const pid_t task = getppid();
  const std::optional<PassedFiles> files = FileMessage{}.receive(outpost_socket);
  if (!files) return;
  // Slurm moves the task only after this child was forked, and the check must meet the task's limits on devices.
  join_cgroups_of(task, Controllers::devices);
  if (!become(user)) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2((*files)[0], STDOUT_FILENO);
  dup2((*files)[1], STDERR_FILENO);

  std::string text = read_all(outpost_socket, max_environment_bytes).value_or("");
  std::vector<char*> entries;
  for (std::size_t at = 0; at < text.size(); at += std::strlen(&text[at]) + 1) entries.push_back(&text[at]);
  const std::size_t count = StepRequest{}.arguments().size();
  if (entries.size() < count) return;
  auto request = StepRequest::from_arguments({entries.begin(), entries.begin() + count});
  if (!request) return;
  // The helper inherits the task's root as its input.
  dup2((*files)[2], STDIN_FILENO);
  request->in_image = identity_of(STDIN_FILENO) != identity_of("/");
  entries.push_back(nullptr);
  // UCX reads a settings file there.
  if (!request->in_image) static_cast<void>(fchdir((*files)[3]) == 0);
  const std::vector<Directive> directives = has_nothing_to_apply(*request)
                                                ? std::vector<Directive>{{Order::complete}}
                                                : directives_for(*request, &entries[count], true);
  write_all(outpost_socket, encode_directives(directives));
}

}  // namespace

bool become(const TaskUser& user) {
  return setgroups(user.groups.size(), user.groups.data()) == 0 && setresgid(user.gid, user.gid, user.gid) == 0 &&
         setresuid(user.uid, user.uid, user.uid) == 0;
}

std::optional<Outpost> Outpost::leave_behind(const TaskUser& user) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return std::nullopt;
  Fd own{ends[0]};
  const Fd far{ends[1]};
  const pid_t pid = fork();
  if (pid < 0) return std::nullopt;
  if (pid > 0) return Outpost{pid, std::move(own)};
  try {
    // slurmstepd's files must not reach the user.
    dup2(far.get(), outpost_socket);
    close_files_from(outpost_socket + 1);
    const int null = open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, stream);
    serve(user);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

Outpost::Outpost(pid_t pid, Fd socket)
    : pid_(pid),
      socket_(std::move(socket)),
      root_(identity_of("/")),
      steps_(identity_of(steps_root)),
      devices_(identity_of(device_list_path)) {}

Outpost::~Outpost() {
  if (pid_ < 0) return;
  // It ends at that, if it has not yet.
  shutdown(socket_.get(), SHUT_RDWR);
  reap_child(pid_, Clock::now() + std::chrono::seconds{1});
}

bool Outpost::has_left_host() const { return identity_of("/") != root_ || identity_of(steps_root) != steps_; }

bool Outpost::is_needed() const { return has_left_host() || identity_of(device_list_path) != devices_; }

std::optional<std::vector<Directive>> Outpost::ask(const StepRequest& request, char** job_environment) {
  const Fd root{open("/", O_PATH | O_CLOEXEC)};
  const Fd here{open(".", O_PATH | O_CLOEXEC)};
  std::string text;
  for (const std::string& argument : request.arguments()) text.append(argument).push_back('\0');
  for (char** entry = job_environment; *entry != nullptr; ++entry) text.append(*entry).push_back('\0');
  if (!FileMessage{}.send(socket_.get(), {STDOUT_FILENO, STDERR_FILENO, root.get(), here ? here.get() : root.get()}))
    return std::nullopt;
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return std::nullopt;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  shutdown(socket_.get(), SHUT_WR);
  // The child keeps the site's deadline. This one is for a child that is stuck.
  const timeval patience{
      (max_timeout + extra_time(parse_options(request.items.value_or("")).value_or(Options{}), max_full_nodes))
              .count() +
          1,
      0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  Result<std::string> answer = read_all(socket_.get(), max_answer_bytes);
  return answer ? std::optional{take_directives(*answer)} : std::nullopt;
}

}  // namespace fabric_check
