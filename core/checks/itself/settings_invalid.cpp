// A node's settings cannot be used, so it checks nothing.
#include "core/checks/check.hpp"
#include "core/checks/itself/itself.hpp"

namespace fabric_check {

Finding invalid_settings(const std::string& why) {
  return checks::settings_invalid.finding({.message = why,
                                           .observed = "invalid settings",
                                           .expected = "valid settings",
                                           .remedy = "correct the file; 'fabric-check doctor' on that node tells how"});
}

constinit const Check checks::settings_invalid{.code = "settings-invalid", .raises = Raises::nothing};

}  // namespace fabric_check
