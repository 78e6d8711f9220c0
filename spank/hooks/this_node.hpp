// The real node, as root's duties reach it.
#pragma once

#include "spank/hooks/hook.hpp"

namespace fabric_check {

std::shared_ptr<OwnNode> this_node(const Hook& hook);

}  // namespace fabric_check
