#include "core/probe/verbs/link_events.hpp"

#include <cerrno>
#include <set>

#include "core/probe/access_faults.hpp"

namespace fabric_check {

void LinkEvents::open(const std::vector<Port>& ports) {
  std::set<std::string> tried;
  for (const Port& port : ports) {
    if (traits_of(port.fabric).probed_by == ProbedBy::libfabric || !tried.insert(port.device).second) continue;
    auto device = open_or_explain(port.label(), [&] {
      auto context = open_verbs_device(port);
      make_nonblocking(context->async_fd);
      return context;
    });
    if (device) devices_.push_back(std::move(*device));
  }
}

std::vector<int> LinkEvents::fds() const {
  std::vector<int> found;
  found.reserve(devices_.size());
  for (const auto& device : devices_) found.push_back(device->async_fd);
  return found;
}

bool LinkEvents::take() {
  bool has_changed = false;
  // A driver that is being unloaded waits until its devices are closed.
  const std::size_t closed = std::erase_if(devices_, [&](const auto& device) {
    ibv_async_event event{};
    while (ibv_get_async_event(device.get(), &event) == 0) {
      ibv_ack_async_event(&event);
      if (event.event_type == IBV_EVENT_DEVICE_FATAL) return true;
      has_changed = has_changed || event.event_type == IBV_EVENT_PORT_ERR || event.event_type == IBV_EVENT_PORT_ACTIVE;
    }
    return errno != EAGAIN && errno != EINTR;
  });
  return has_changed || closed > 0;
}

}  // namespace fabric_check
