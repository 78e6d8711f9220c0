// Works out what each port of a machine is for, from what the port shows.
#pragma once

#include "core/model/inventory.hpp"
#include "core/model/role.hpp"

namespace fabric_check {

// Never returns `unplaced`. A port with no link is `data`, unless something else shows its use.
PortUse use_of(const Inventory& inventory, const Port& port, bool echoed);

// Whether the port's MTU, which sysfs does not give, could show that the port is internal.
bool mtu_would_tell(const Inventory& inventory, const Port& port);

// Whether the port has an address that other nodes could use: a LID, an IP address, or the card's own address.
bool has_address(const Inventory& inventory, const Port& port);

}  // namespace fabric_check
