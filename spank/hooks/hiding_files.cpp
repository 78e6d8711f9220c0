#include "spank/hooks/hiding_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/text.hpp"
#include "core/step/hiding.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_mount_table_bytes = 16 << 20;

// The links are relative, and so lead to the same places once the copy is mounted over the original.
Result<> copy_links(const std::string& from, const std::string& to, mode_t mode, const std::vector<std::string>& but) {
  if (mkdir(to.c_str(), 0) != 0 || chmod(to.c_str(), mode) != 0) return system_failure(to);
  for (const std::string& name : list_directory(from)) {
    std::error_code error;
    const std::filesystem::path link = std::filesystem::path{from} / name;
    if (!contains(but, name)) std::filesystem::copy_symlink(link, std::filesystem::path{to} / name, error);
    if (error) return tl::unexpected(link.string() + ": " + error.message());
  }
  return {};
}

Result<> fill(const HidingFiles& files, const std::vector<std::string>& devices, const Inventory& inventory) {
  if (has_unshared_automounts(read_file("/proc/self/mountinfo", max_mount_table_bytes).value_or("")))
    return tl::unexpected(std::string{"the node's automounts are not shared mounts"});
  if (auto copied = copy_links(device_list_path, files.device_list, 0755, devices); !copied) return copied;
  // libibverbs watches this directory for five seconds when it cannot open a device, unless it may not list it.
  if (access(character_devices_path, F_OK) == 0) {
    if (auto copied = copy_links(character_devices_path, files.character_devices, 0711, {}); !copied) return copied;
  }
  std::string device_files;
  for (const std::string& device : devices) {
    const auto port = std::ranges::find(inventory.ports, device, &Port::device);
    if (port != inventory.ports.end() && !port->device_file.empty()) device_files += port->device_file + "\n";
  }
  // PSM3 counts device files until one is missing, and enroot mounts each by its name. So each keeps its place.
  return replace_file(files.placeholder, "", 0444).and_then([&] {
    return replace_file(files.device_files, device_files, 0644);
  });
}

}  // namespace

Result<> write_hiding_files(const StoredResult& result, const std::string& node, const Inventory& inventory) {
  const auto placed = PlacedResult::from(result, result.job, node);
  if (!placed || !result.verdict.verified() || placed->own() == nullptr) return {};
  const std::vector<std::string> devices = devices_to_hide(*placed->own());
  if (devices.empty()) return {};
  const HidingFiles files{result.job};
  Result<> filled = make_directories(files.directory).and_then([&] { return fill(files, devices, inventory); });
  if (!filled) std::ignore = replace_file(files.obstacle, filled.error(), 0644);
  return filled.map_error([](const std::string& cause) { return "hid no device: " + cause; });
}

}  // namespace fabric_check
