#pragma once

#include <memory>
#include <tl/expected.hpp>

#include "core/model/access.hpp"
#include "core/model/inventory.hpp"
#include "core/probe/meter.hpp"
#include "core/probe/port_choice.hpp"

namespace fabric_check {

// For InfiniBand, RoCE and Omni-Path. The two ends may start up to 2 s apart. A meter measures once.
tl::expected<std::unique_ptr<Meter>, AccessError> open_meter(const Port& port, const PortChoice& choice);

}  // namespace fabric_check
