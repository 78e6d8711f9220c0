#include "core/node/site_rails.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// A port is spare if it has never had a cable, and another port of its device is in use. Naming the device in `rails`
// does not make a spare port a rail.
bool is_spare(const Profile& node, const PortFacts& port) {
  const auto is_in_use = [](const PortFacts& one) { return one.has_link() || one.passed_before; };
  return !is_in_use(port) && port_where(node, [&](const PortFacts& other) {
                               return other.device == port.device && is_in_use(other);
                             }) != nullptr;
}

bool is_rail(const Profile& node, const PortFacts& port, const std::vector<std::string>& rails) {
  if (contains(rails, port.label())) return true;
  return contains(rails, port.device) && !is_spare(node, port) && port.use != PortUse::representor;
}

}  // namespace

bool is_listed(const std::vector<std::string>& names, const std::string& label) {
  return contains(names, label) || contains(names, label.substr(0, label.rfind(':')));
}

Profile with_site_rails(Profile profile, const std::vector<std::string>& rails) {
  std::set<Fabric> fabrics;
  for (const std::string& name : rails) {
    const PortFacts* port = port_where(profile, [&](const PortFacts& one) { return is_listed({name}, one.label()); });
    if (port == nullptr) profile.unmatched_rails.push_back(name);
    if (port == nullptr || port->ignored) continue;
    fabrics.insert(port->fabric);
    if (!profile.expect) profile.expect = Expectation{port->fabric};
  }
  for (auto* ports : {&profile.ports, &profile.missing}) {
    for (PortFacts& port : *ports) {
      if (!fabrics.contains(port.fabric)) continue;
      port.named = is_rail(profile, port, rails);
      if (!port.named && is_internal(port.use)) continue;
      port.use = port.named ? PortUse::data : PortUse::unlisted;
      port.network = fmt::format("{} {}", name_of(port.fabric), port.named ? "named" : "unlisted");
    }
  }
  return profile;
}

}  // namespace fabric_check
