// Reservations, as the controller has them.
#pragma once

#include "core/policy/controller.hpp"

namespace fabric_check {

// For root, over any job and any other reservation. False if there is one of that name already.
Result<bool> create_reservation(const Reservation& reservation, Lasts lasts);
void delete_reservation(std::string name);

}  // namespace fabric_check
