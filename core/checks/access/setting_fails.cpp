// A variable that no rule corrects names a bad device or GID, or selects nothing.
#include "core/checks/access/access.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {

Finding failing_setting(const std::string& setting, const std::string& effect, const std::string& remedy) {
  return checks::setting_fails.finding({.message = setting + " " + effect,
                                        .observed = setting,
                                        .expected = "a value that selects what works",
                                        .remedy = remedy});
}

constinit const Check checks::setting_fails{.code = "setting-fails"};

}  // namespace fabric_check
