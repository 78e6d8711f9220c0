#include "tests/twin/verbs/events.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <unistd.h>

#include <utility>

#include "tests/twin/verbs/objects.hpp"

namespace twin {
namespace {

struct Listener {
  int bell = -1;
  bool was_active = false;
};

// By `async_fd`. Never destroyed, since the card's thread outlives main().
std::map<int, Listener>& listeners() {
  static auto& all = *new std::map<int, Listener>;
  return all;
}

bool is_active(const ibv_device& device) {
  const Port* port = find_port(device, 1);
  return port != nullptr && port->state == IBV_PORT_ACTIVE;
}

void add_one(const std::string& path) {
  const int fd = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (fd < 0) return;
  flock(fd, LOCK_EX);
  const std::string count = std::to_string(file_number(path) + 1) + "\n";
  std::ignore = write(fd, count.data(), count.size());
  close(fd);
}

}  // namespace

// The lab writes to one pipe at each change. Nobody reads it, so each write wakes every listener once.
int open_events(const ibv_device& device) {
  const int fd = epoll_create1(EPOLL_CLOEXEC);
  const int bell = open("/run/lab/cables/bell", O_RDWR | O_NONBLOCK | O_CLOEXEC);
  epoll_event event{.events = EPOLLIN | EPOLLET};
  epoll_ctl(fd, EPOLL_CTL_ADD, bell, &event);
  epoll_wait(fd, &event, 1, 0);
  const std::lock_guard guard{card().lock};
  listeners()[fd] = {bell, is_active(device)};
  return fd;
}

void close_events(int fd) {
  close(listeners()[fd].bell);
  listeners().erase(fd);
  close(fd);
}

void count_timeout(const Port& port, bool gives_up) {
  const std::string counters = port.directory + "/hw_counters/";
  for (const char* name : {"local_ack_timeout_err", "completer_retry_err"}) add_one(counters + name);
  if (!gives_up) return;
  for (const char* name : {"req_transport_retries_exceeded", "retry_exceeded_err"}) add_one(counters + name);
}

}  // namespace twin

// It blocks or gives EAGAIN, as the caller has set the file.
int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  const int wait_ms = (fcntl(context->async_fd, F_GETFL) & O_NONBLOCK) != 0 ? 0 : -1;
  for (epoll_event rung{}; epoll_wait(context->async_fd, &rung, 1, wait_ms) > 0;) {
    const std::lock_guard guard{twin::card().lock};
    const bool is_active = twin::is_active(*context->device);
    if (std::exchange(twin::listeners()[context->async_fd].was_active, is_active) == is_active) continue;
    event->element.port_num = 1;
    event->event_type = is_active ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR;
    return 0;
  }
  errno = EAGAIN;
  return -1;
}

void ibv_ack_async_event(ibv_async_event* /*event*/) {}
