#include "core/probe/port_choice.hpp"

#include <fmt/core.h>

namespace fabric_check {

tl::expected<TableSlots, AccessError> find_slots(const Port& port, const PortChoice& choice) {
  const Gid* gid = traits_of(port.fabric).has_gid_kinds ? gid_on(choice.path, port) : forwarding_gid(port);
  if (gid == nullptr) gid = gid_for(port, choice.gid_kind);
  if (gid == nullptr && traits_of(port.fabric).has_gid_kinds) {
    return tl::unexpected(AccessError{AccessFault::no_address, port.label() + " has no GID"});
  }
  const PartitionKey* key = partition_for(port, choice.path.pkey ? choice.path.pkey : choice.pkey);
  return TableSlots{.gid = gid == nullptr ? 0 : gid->index, .pkey = key == nullptr ? 0 : key->index};
}

}  // namespace fabric_check
