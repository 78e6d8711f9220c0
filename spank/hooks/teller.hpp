// The process that a hook leaves behind to tell the site of its node's losses. Its rules are in
// core/duties/telling.hpp.
#pragma once

#include "spank/hooks/hook.hpp"

namespace fabric_check {

Result<> leave_teller(const Hook& hook, const std::vector<Notice>& lost_rails);

}  // namespace fabric_check
