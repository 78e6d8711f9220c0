// A plugin that is listed after this one has replaced a corrected value with the image's value.
#include <fmt/format.h>

#include "core/checks/job/job.hpp"

namespace fabric_check {

Finding overridden_correction(const std::string& name, const std::string& value) {
  return checks::image_overrides_correction.finding(
      {.message = fmt::format("the image sets {}={}, which has replaced the corrected value", name, value),
       .observed = name + "=" + value,
       .expected = "the corrected value",
       .remedy =
           fmt::format("pass --container-env={}; or have fabric-check listed after pyxis in plugstack.conf", name)});
}

constinit const Check checks::image_overrides_correction{.code = "image-overrides-correction",
                                                         .raises = Raises::nothing};

}  // namespace fabric_check
