#include "core/observe/sysfs/counters.hpp"

#include <limits>

#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

using PortCounters = std::map<std::string, std::uint64_t>;

std::optional<std::uint64_t> add_counter(PortCounters& counters, const Directory& directory, const std::string& name) {
  const auto value = parse_integer<std::uint64_t>(directory.text(name));
  // A device that has fallen off the bus reads as all ones.
  if (!value || *value == std::numeric_limits<std::uint64_t>::max()) return std::nullopt;
  return counters[name] = *value;
}

PortCounters read_port_counters(const Directory& classes, const Port& port) {
  PortCounters counters;
  const Directory netdev = port.netdev.empty() ? Directory{} : classes / "net" / port.netdev;
  const bool managed = traits_of(port.fabric).has_subnet_manager();
  const Directory place = classes / "infiniband" / port.device / "ports" / std::to_string(port.number);
  const Directory own = place / "counters";
  // Soft-RoCE has only the driver's own counters.
  const auto drops = add_counter(counters, own ? own : place / "hw_counters", "link_downed");
  // IPoIB also loses its carrier when the subnet manager changes, so there it is only a stand-in.
  if (!managed || !drops || is_at_ceiling("link_downed", *drops)) add_counter(counters, netdev, "carrier_down_count");
  // A bond keeps its carrier while one member has it.
  for (const BondMember& member : port.bond_members) {
    const auto lost = parse_integer<std::uint64_t>(classes.text("net/" + member.name + "/carrier_down_count"));
    if (lost) counters["carrier_down_count"] += *lost;
  }
  if (!port.has_link()) {
    std::erase_if(counters, [](const auto& counter) { return counter.second == 0; });
  } else if (!managed) {
    add_counter(counters, netdev / "statistics", "rx_crc_errors");
  } else if (add_counter(counters, own, "symbol_error") || drops) {
    // A restricted function refuses every counter and logs each attempt, so it is not asked for these.
    for (const char* name : {"link_error_recovery", "local_link_integrity_errors", "port_rcv_errors"}) {
      add_counter(counters, own, name);
    }
  }
  return counters;
}

}  // namespace

CounterSample read_counters(const std::string& root, const std::vector<Port>& ports, std::int64_t now,
                            Recording* recording) {
  const Directory top = Directory::open_root(root, recording).value_or(Directory{});
  const Directory classes = top / "sys/class";
  CounterSample sample{.time = now, .boot_id = printable(top.text("proc/sys/kernel/random/boot_id"))};
  for (const Port& port : ports) {
    PortCounters counters = read_port_counters(classes, port);
    if (!counters.empty()) sample.ports[port.label()] = std::move(counters);
  }
  return sample;
}

}  // namespace fabric_check
