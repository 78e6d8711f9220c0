// enroot's hook gives a container the Mellanox devices that one variable lists, and hides the rest.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {

void correct_enroot(Correction& job) {
  constexpr std::string_view name = "MELLANOX_VISIBLE_DEVICES";
  const std::vector<std::string>& devices = job.selection().mellanox_devices;
  const std::string given = job.text(name);
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; given == "all" && number < devices.size(); ++number) numbers.push_back(number);
  for (const std::string_view entry : given == "all" ? std::vector<std::string_view>{} : split(given, ',')) {
    const auto number = parse_integer<std::size_t>(trim(entry));
    if (!number || *number >= devices.size()) return;
    numbers.push_back(*number);
  }
  PortList dead;
  std::erase_if(numbers, [&](std::size_t number) {
    const PortList ports =
        ports_where(job.active_ports(), [&](const Port& port) { return port.device == devices[number]; });
    if (ports.empty() || any_port(ports, [&](const Port& port) { return !job.has_fault(port); })) return false;
    dead.insert(dead.end(), ports.begin(), ports.end());
    return true;
  });
  if (!job.on_tcp() && !dead.empty() && !numbers.empty())
    job.set(name, fmt::format("{}", fmt::join(numbers, ",")), job.against(dead));
}

}  // namespace fabric_check
