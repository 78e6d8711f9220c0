#pragma once

#include <cstdint>
#include <optional>
#include <tl/expected.hpp>

#include "core/model/access.hpp"
#include "core/model/inventory.hpp"

namespace fabric_check {

struct PortChoice {
  std::optional<GidKind> gid_kind;    // As for gid_for().
  std::optional<std::uint16_t> pkey;  // As for partition_for().
  bool through_rdma_cm = false;
  Path path;
  bool operator==(const PortChoice&) const = default;
};

struct TableSlots {
  int gid = 0;
  int pkey = 0;
};

// Where the choice is in the port's tables.
tl::expected<TableSlots, AccessError> find_slots(const Port& port, const PortChoice& choice);

}  // namespace fabric_check
