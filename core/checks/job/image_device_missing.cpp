// The task's image has none of the device files of the job's ports.
#include <fmt/format.h>

#include "core/checks/job/job.hpp"

namespace fabric_check {
namespace {

// A job may be given only some devices on purpose, so report only an image that has none.
void judge_image_devices(const Image& image, Report& report) {
  const auto is_there = [](const ImageVerbs& port) { return port.has_device_file; };
  if (image.ports.empty() || std::any_of(image.ports.begin(), image.ports.end(), is_there)) return;
  report.add({.message = fmt::format("the container has no {}, {}", image.ports.front().device_file, falls_back_to_tcp),
              .observed = "no device file",
              .expected = image.ports.front().device_file,
              .remedy = image.device_remedy});
}

}  // namespace

constinit const Check checks::image_device_missing{.code = "image-device-missing", .on_image = judge_image_devices};

}  // namespace fabric_check
