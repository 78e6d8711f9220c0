#include "spank/watcher_line.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>

#include "core/base/system/unix_socket.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_answer_bytes = 64 << 10;

// Root comes here too, and a user's directory may have a link to any socket. So the socket must be the directory's
// owner's.
Fd send_note(const std::string& path, const LocalNote& note) {
  const Fd file{open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
  struct stat own {};
  struct stat folder {};
  if (!file || fstat(file.get(), &own) != 0 || lstat(path.substr(0, path.rfind('/')).c_str(), &folder) != 0 ||
      !S_ISSOCK(own.st_mode) || own.st_uid != folder.st_uid)
    return {};
  Result<Fd> line = connect_to("/proc/self/fd/" + std::to_string(file.get()));
  if (!line) return {};

  const std::string words = std::string{static_cast<char>(note.kind)} + " " + std::to_string(note.step) + " " +
                            std::string{name_of(note.action)};
  const ForwardHeader header{htonl(own.st_uid), htonl(words.size())};
  const std::string bytes = std::string(reinterpret_cast<const char*>(&header), sizeof header) + words;
  return send(line->get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0 ? Fd{} : std::move(*line);
}

Fd send_to_either(std::uint32_t job, const LocalNote& note) {
  Fd line = send_note(roots_watcher_path(job), note);
  return line ? std::move(line) : send_note(users_watcher_path(job), note);
}

// Nothing if the watcher has not hung up in time.
std::optional<std::string> reply_on(const Fd& line, const std::function<Duration()>& patience) {
  std::string reply;
  for (Time deadline = Clock::now() + watcher_patience; Clock::now() < deadline && reply.size() < max_answer_bytes;) {
    pollfd readable{.fd = line.get(), .events = POLLIN};
    if (poll(&readable, 1, milliseconds_until(deadline)) <= 0) continue;
    std::array<char, 4096> buffer;
    const ssize_t count = read(line.get(), buffer.data(), buffer.size());
    if (count <= 0) return reply;
    deadline = Clock::now() + patience();
    reply.append(buffer.data(), count);
  }
  return std::nullopt;
}

// The watcher calls listen() itself, which makes it the socket's owner. Until then that is a process that has ended.
void kill_watcher_on(const Fd& line, std::uint32_t job) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(line.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
  const std::string command = read_file("/proc/" + std::to_string(peer.pid) + "/cmdline", 1 << 16).value_or("");
  if (command.ends_with(std::string{"internal-watch"} + '\0' + std::to_string(job) + '\0')) kill(peer.pid, SIGKILL);
}

}  // namespace

std::optional<LocalNote> LocalNote::parse(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() != 3 || words[0].size() != 1) return std::nullopt;
  const auto step = parse_integer<std::uint32_t>(words[1]);
  const auto action = from_name<OnFault>(words[2]);
  return step && action ? std::optional{LocalNote{static_cast<Kind>(words[0][0]), *step, *action}} : std::nullopt;
}

void tell_watcher(std::uint32_t job, const LocalNote& note) { send_to_either(job, note); }

std::string ask_watcher(std::uint32_t job, const LocalNote& note) {
  const Fd line = send_to_either(job, note);
  return line ? reply_on(line, [] { return answer_patience; }).value_or("") : "";
}

void dismiss_roots_watcher(std::uint32_t job, const std::function<Duration()>& patience) {
  unlink(watched_path(job).c_str());
  const Fd line = send_note(roots_watcher_path(job), {});
  if (line && !reply_on(line, patience)) kill_watcher_on(line, job);
  // A watcher that was killed, in a probe or not, has left its sockets.
  for (const std::string& name : list_directory(prolog_sockets)) {
    if (name.starts_with(std::to_string(job) + ".watcher")) unlink((prolog_sockets + ("/" + name)).c_str());
  }
}

void dismiss_users_watcher(std::uint32_t job) {
  send_note(users_watcher_path(job), {});
  unlink(users_watcher_path(job).c_str());
}

}  // namespace fabric_check
