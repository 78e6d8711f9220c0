// Asks the kernel for an Ethernet interface's Data Center Bridging settings. Any user may.
#pragma once

#include <string>
#include <string_view>

#include "core/model/hardware/port_detail.hpp"

namespace fabric_check {

// Empty if there is no libnl, or the driver has no such settings.
QueueSettings read_queue_settings(const std::string& interface);

// From the kernel's whole answer to DCB_CMD_IEEE_GET.
QueueSettings parse_queue_settings(std::string_view message);

}  // namespace fabric_check
