// GID indexes and partition keys: every stack has a variable for each, and only the spelling differs.
#pragma once

#include "core/stacks/frame/correction.hpp"

namespace fabric_check {

struct GidVariable {
  std::string_view name;
  std::string_view automatic;  // The value that leaves the choice to the library.
  bool strict = false;         // The library rejects text that is no number, and an empty slot on InfiniBand.
  bool only_if_set = false;
};

// `ports` are those that the library will use.
void correct_gid_index(Correction& job, const GidVariable& variable, const PortList& ports);

// With no index, NCCL and NVSHMEM look for a routable GID of one family, IPv4 by default, and within a range if they
// are given one. If there is none they take slot 0, which no router passes.
struct GidSearch {
  std::string_view index;
  std::string_view family;
  std::string_view range;
};

void correct_gid_search(Correction& job, const GidSearch& search, const PortList& ports);

// Whether each of the ports has a GID there, as far as is known.
bool has_gid_at(const PortList& ports, int index);

enum class PkeySpelling {
  c_integer,    // With or without the membership bit.
  hex_15_bits,  // UCX rejects the membership bit.
  table_index,
};

struct PkeyVariable {
  std::string_view name;
  PkeySpelling spelling = PkeySpelling::c_integer;
  bool only_if_set = false;
};

void correct_pkey(Correction& job, const PkeyVariable& variable, const PortList& ports);

}  // namespace fabric_check
