// The names of ports and interfaces, as lists for the libraries.
#pragma once

#include "core/stacks/frame/correction.hpp"

namespace fabric_check {

// Whether a name means only itself in every library's lists and patterns, and in a shell.
bool is_plain_name(std::string_view name);

// Of those that have a plain name: "mlx5_0:1"; "mlx5_0", once per device; "eth0".
std::vector<std::string> labels_of(const PortList& ports);
std::vector<std::string> devices_of(const PortList& ports);
std::vector<std::string> names_in(const InterfaceList& interfaces);

// Whether the name is a whole word of the value, whatever sort of list that is.
bool mentions(std::string_view value, std::string_view name);

bool any_port(const PortList& ports, const PortTest& test);
PortList ports_where(PortList ports, const PortTest& test);

// One entry of a user's list.
struct ListEntry {
  std::string text;
  PortList ports;      // The Active ones that it selects.
  bool exact = false;  // It would select only those in an exact list, in every release.
  std::string tail;    // What follows the port number, and so must follow each port that is written in its place.
};

// A list of exactly the `wanted` ports. It keeps the user's entries as written where it can, and their order.
std::vector<std::string> exact_list(const std::vector<ListEntry>& entries, const PortList& wanted);

}  // namespace fabric_check
