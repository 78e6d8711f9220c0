#include "spank/step/task_image.hpp"

#include <unistd.h>

#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/observe/image/image_verbs.hpp"
#include "core/observe/image/oci_bundle.hpp"
#include "core/observe/libraries/settings_files.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds image_patience{2};

// Omni-Path and Slingshot have libraries of their own.
bool needs_verbs(const Port& port) { return traits_of(port.fabric).carries_verbs_jobs || port.fabric == Fabric::efa; }

}  // namespace

TaskImage image_of_task(const StepRequest& request, const Environment& job) {
  if (request.in_image) {
    return {true, ImageView{.root = image_root,
                            .environment = job,
                            .device_remedy = "mount /dev/infiniband: --container-mounts, or with enroot's Mellanox "
                                             "hook MELLANOX_VISIBLE_DEVICES=all"}};
  }
  const std::string bundle = variable_in(job, "SLURM_CONTAINER");
  // Slurm 22.05 writes the container's environment before any task hook.
  if (!bundle.empty()) return {true, read_oci_bundle(bundle, job), SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)};
  return {asks_for_pyxis(job)};
}

LibrarySettings library_settings_in(const TaskImage& image, const Environment& job) {
  if (!image.is_container) return read_library_settings(job);
  if (!image.view || image.view->root.empty())
    return unknown_settings("the container's files cannot be seen from here");
  // A child would not have this process's input.
  const std::string root =
      image.view->root == image_root ? "/proc/" + std::to_string(getpid()) + "/fd/0/." : image.view->root;
  return read_library_settings(job, root);
}

std::vector<Finding> image_findings(const ImageView& image, const std::vector<std::string>& usable) {
  if (usable.empty() || variable_in(image.environment, "FABRIC_CHECK_SLOW_PATH") == "ok") return {};
  const auto findings = finish_by(Clock::now() + image_patience, [image, usable] {
    std::vector<Port> ports = read_inventory("", {}, nullptr, Partitions::up_to_own).value_or(Inventory{}).ports;
    std::erase_if(ports, [&](const Port& port) { return !contains(usable, port.label()) || !needs_verbs(port); });
    return judge_image({read_image_verbs(image, ports), image.device_remedy});
  });
  return findings.value_or(std::vector<Finding>{});
}

}  // namespace fabric_check
