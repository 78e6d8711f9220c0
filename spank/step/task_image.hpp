// The container that a task runs in, as far as it can be seen from outside.
#pragma once

#include "core/model/job/image.hpp"
#include "core/model/job/library_settings.hpp"
#include "core/model/verdict.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

struct TaskImage {
  bool is_container = false;
  std::optional<ImageView> view;  // Absent: there is none, or it has yet to be mounted.
  bool has_fixed_environment = false;
};

TaskImage image_of_task(const StepRequest& request, const Environment& job);
// The host's files, or else the image's. The caller must have no other thread.
LibrarySettings library_settings_in(const TaskImage& image, const Environment& job);

// What keeps it from these ports of this node. A file system that hangs costs two seconds, and gives nothing.
std::vector<Finding> image_findings(const ImageView& image, const std::vector<std::string>& usable);

}  // namespace fabric_check
