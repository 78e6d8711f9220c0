#include "core/base/system/unix_socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace fabric_check {
namespace {

Result<Fd> socket_at(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  Fd made{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (!made || attach(made.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    return system_failure(path);
  return made;
}

}  // namespace

Result<Fd> listen_at(const std::string& path) {
  Result<Fd> listener = socket_at(path, bind);
  // The user's umask may have taken away even their own right to connect.
  if (listener && (chmod(path.c_str(), 0600) != 0 || listen(listener->get(), SOMAXCONN) != 0))
    return system_failure(path);
  return listener;
}

Result<Fd> connect_to(const std::string& path) { return socket_at(path, connect); }

}  // namespace fabric_check
