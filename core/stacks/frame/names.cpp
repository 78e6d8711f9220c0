#include "core/stacks/frame/names.hpp"

#include <algorithm>
#include <cctype>

#include "core/base/text.hpp"

namespace fabric_check {

bool is_plain_name(std::string_view name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::size_t longest = 63;  // The kernel's limit for a device, and the size of the libraries' buffers.
  // A leading digit would be read as a unit number or an address, and these two words mean "no restriction".
  if (name.empty() || name.size() > longest || !contains(letters, name[0]) || name == "all" || name == "any")
    return false;
  return name.find_first_not_of(std::string{letters} + "0123456789_.-") == std::string_view::npos;
}

std::vector<std::string> labels_of(const PortList& ports) {
  std::vector<std::string> labels;
  for (const Port* port : ports) {
    if (is_plain_name(port->device)) labels.push_back(port->label());
  }
  return labels;
}

std::vector<std::string> devices_of(const PortList& ports) {
  std::vector<std::string> devices;
  for (const Port* port : ports) {
    if (is_plain_name(port->device) && !contains(devices, port->device)) devices.push_back(port->device);
  }
  return devices;
}

std::vector<std::string> names_in(const InterfaceList& interfaces) {
  std::vector<std::string> names;
  for (const Interface* interface : interfaces) {
    if (is_plain_name(interface->name)) names.push_back(interface->name);
  }
  return names;
}

bool mentions(std::string_view value, std::string_view name) {
  const auto continues_name = [&](std::size_t index) {
    return index < value.size() && (std::isalnum(static_cast<unsigned char>(value[index])) != 0 ||
                                    contains(std::string_view{"_.-"}, value[index]));
  };
  for (std::size_t at = value.find(name); at != std::string_view::npos && !name.empty();
       at = value.find(name, at + 1)) {
    if ((at == 0 || !continues_name(at - 1)) && !continues_name(at + name.size())) return true;
  }
  return false;
}

bool any_port(const PortList& ports, const PortTest& test) {
  return std::any_of(ports.begin(), ports.end(), [&](const Port* port) { return test(*port); });
}

PortList ports_where(PortList ports, const PortTest& test) {
  std::erase_if(ports, [&](const Port* port) { return !test(*port); });
  return ports;
}

std::vector<std::string> exact_list(const std::vector<ListEntry>& entries, const PortList& wanted) {
  std::vector<std::string> list;
  PortList left = wanted;
  for (const ListEntry& entry : entries) {
    const PortList own = ports_where(entry.ports, [&](const Port& port) { return contains(left, &port); });
    if (own.empty()) continue;
    const bool as_written = entry.exact && own == entry.ports && printable(entry.text) == entry.text;
    if (as_written) list.push_back(entry.text);
    for (const std::string& label : labels_of(as_written ? PortList{} : own)) list.push_back(label + entry.tail);
    std::erase_if(left, [&](const Port* port) { return contains(own, port); });
  }
  for (const std::string& label : labels_of(left)) list.push_back(label);
  return list;
}

}  // namespace fabric_check
