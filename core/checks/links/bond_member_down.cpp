// A bond's port stays Active when one of its members loses its link.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

void judge_bonds(const Host& host, Report& report) {
  for (const Port* port : host.used_ports) {
    for (const BondMember& member : port->bond_members) {
      if (member.carrier) continue;
      report.add({.port = port->label(),
                  .message = fmt::format("{} has no link, so the bond of {} runs without one of its {} members",
                                         printable(member.name), port->label(), port->bond_members.size()),
                  .observed = "no carrier",
                  .expected = "a link on each member",
                  .remedy = fmt::format("check the cable and the switch port of {}", printable(member.name))});
    }
  }
}

}  // namespace

constinit const Check checks::bond_member_down{.code = "bond-member-down", .on_host = judge_bonds};

}  // namespace fabric_check
