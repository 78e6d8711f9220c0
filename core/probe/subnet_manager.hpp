// Asks the InfiniBand fabric about itself, with management datagrams. Only root may send those.
#pragma once

#include <string>

#include "core/model/history.hpp"
#include "core/model/inventory.hpp"

namespace fabric_check {

// The GUID of the port at this port's SM LID, as 16 hex digits. Empty if libibmad is missing, the caller lacks
// permission, or no answer comes.
std::string ask_manager_guid(const Port& port);

// Asks what is at the far end of the cable. The query needs a link, but no subnet manager. The result's time is unset.
std::optional<Neighbour> ask_neighbour(const Port& port);

}  // namespace fabric_check
