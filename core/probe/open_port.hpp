#pragma once

#include <memory>
#include <optional>
#include <tl/expected.hpp>

#include "core/model/access.hpp"
#include "core/model/inventory.hpp"
#include "core/probe/datagram_port.hpp"
#include "core/probe/port_choice.hpp"

namespace fabric_check {

// Opens the device, creates a queue pair and registers memory, as the calling user. A port may be open many times.
tl::expected<std::unique_ptr<DatagramPort>, AccessError> open_port(const Port& port, const PortChoice& choice);

// The active RDMA MTU, without making a queue pair. Zero if the device cannot be opened.
int query_mtu(const Port& port);

// The fault that root can see without opening the port: a device file is missing, or only root can open it.
std::optional<AccessError> file_closed_to_users(const Port& port);

// Why the calling user cannot open the port's device files.
std::optional<AccessError> file_closed_to_caller(const Port& port, const PortChoice& choice);

}  // namespace fabric_check
