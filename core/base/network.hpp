// IP addresses as text: "10.1.0.2", or with a prefix length, "10.1.0.2/24". IPv6 works in the same way.
#pragma once

#include <string>
#include <string_view>

namespace fabric_check {

// "10.1.0.2/24" gives "10.1.0.2".
std::string host_of(std::string_view address);
// "10.1.0.2/24" gives "10.1.0.0/24"; text that is no such address gives "".
std::string network_of(std::string_view address);
bool in_network(std::string_view address, std::string_view network);
bool is_self_assigned_ipv4(std::string_view address);
bool is_loopback(std::string_view address);

}  // namespace fabric_check
