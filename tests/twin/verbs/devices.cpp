// Finding and opening devices.
#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "tests/twin/verbs/events.hpp"
#include "tests/twin/verbs/objects.hpp"

namespace twin {
namespace {

const char* const verbs_class = "/sys/class/infiniband_verbs";

std::string device_file(const ibv_device& device) { return std::string{"/dev/infiniband/"} + device.dev_name; }

// One object for each device and name, for as long as the process lives.
ibv_device& device_of(const std::string& verbs_name) {
  static auto& known = *new std::map<std::string, ibv_device>;
  const std::string path = std::string{verbs_class} + "/" + verbs_name;
  const std::string name = file_text(path + "/ibdev");
  const auto [found, is_new] = known.try_emplace(verbs_name + "/" + name);
  ibv_device& device = found->second;
  if (!is_new) return device;
  device.node_type = IBV_NODE_CA;
  device.transport_type = IBV_TRANSPORT_IB;
  name.copy(device.name, sizeof device.name - 1);
  verbs_name.copy(device.dev_name, sizeof device.dev_name - 1);
  path.copy(device.dev_path, sizeof device.dev_path - 1);
  ("/sys/class/infiniband/" + name).copy(device.ibdev_path, sizeof device.ibdev_path - 1);
  return device;
}

// The real library passes over a device that has no file, or no provider.
bool is_listed(const ibv_device& device) {
  const std::string provider = file_text(std::string{"/run/lab/cables/"} + device.dev_name + ".provider");
  return access(device_file(device).c_str(), F_OK) == 0 &&
         access(("/etc/libibverbs.d/" + provider + ".driver").c_str(), F_OK) == 0;
}

}  // namespace
}  // namespace twin

ibv_device** ibv_get_device_list(int* num_devices) {
  const std::lock_guard guard{twin::card().lock};
  if (num_devices != nullptr) *num_devices = 0;
  dirent** entries = nullptr;
  const auto is_verbs = [](const dirent* entry) -> int { return std::strncmp(entry->d_name, "uverbs", 6) == 0; };
  const int count = scandir(twin::verbs_class, &entries, is_verbs, versionsort);
  if (count < 0) return twin::refused(ENOSYS);
  auto** list = new ibv_device*[count + 1]();
  int listed = 0;
  for (int i = 0; i < count; ++i) {
    ibv_device& device = twin::device_of(entries[i]->d_name);
    if (twin::is_listed(device)) list[listed++] = &device;
    std::free(entries[i]);
  }
  std::free(entries);
  if (num_devices != nullptr) *num_devices = listed;
  return list;
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }

const char* ibv_get_device_name(ibv_device* device) { return device->name; }

int ibv_get_device_index(ibv_device* /*device*/) { return -1; }

__be64 ibv_get_device_guid(ibv_device* device) {
  std::string digits = twin::file_text(std::string{device->ibdev_path} + "/node_guid");
  std::erase(digits, ':');
  return htobe64(std::strtoull(digits.c_str(), nullptr, 16));
}

ibv_context* ibv_open_device(ibv_device* device) {
  const int fd = open(twin::device_file(*device).c_str(), O_RDWR | O_CLOEXEC);
  if (fd < 0) return nullptr;
  if (struct stat status{}; fstat(fd, &status) != 0 || !S_ISCHR(status.st_mode)) {
    close(fd);
    return twin::refused(ENODEV);
  }
  return new ibv_context{.device = device,
                         .ops = {.poll_cq = twin::poll_completions,
                                 .req_notify_cq = twin::request_notice,
                                 .post_send = twin::post_sends,
                                 .post_recv = twin::post_receives},
                         .cmd_fd = fd,
                         .async_fd = twin::open_events(*device),
                         .num_comp_vectors = 1};
}

int ibv_close_device(ibv_context* context) {
  const std::lock_guard guard{twin::card().lock};
  twin::card().lock.report();
  close(context->cmd_fd);
  twin::close_events(context->async_fd);
  delete context;
  return 0;
}

extern "C" const char* ibv_get_sysfs_path() { return "/sys"; }

extern "C" int ibv_read_sysfs_file(const char* directory, const char* file, char* buffer, std::size_t size) {
  const std::string text = twin::file_text(std::string{directory} + "/" + file);
  return text.empty() || text.size() >= size ? -1 : std::snprintf(buffer, size, "%s", text.c_str());
}
