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

// `used` are the ports that the library will use.
void correct_gid_index(Correction& job, const GidVariable& variable, const PortList& used);

// That of the verified GIDs. One variable serves all ports, so it is empty unless it fits them all.
std::string shared_gid_index(const PortList& ports, std::optional<GidKind> chosen);

// With no index, NCCL and NVSHMEM look for a routable GID of one family, IPv4 by default, and within a range if they
// are given one. If there is none they take slot 0, which no router passes.
struct GidSearch {
  std::string_view index;
  std::string_view family;
  std::string_view range;
};

void correct_gid_search(Correction& job, const GidSearch& search, const PortList& used);

// Whether each of the ports has a GID there, as far as is known.
bool has_gid_at(const PortList& ports, int index);

enum class PkeySpelling {
  c_integer,    // With or without the membership bit.
  hex_15_bits,  // UCX rejects the membership bit.
  table_index,
};

// Decimal, hexadecimal after "0x", or octal after "0".
std::optional<unsigned> parse_c_integer(std::string_view text);

// Null if the port is no member of that key's partition.
const PartitionKey* find_partition(const Port& port, unsigned key);

// Empty if no one value says it for all ports.
std::string spell_pkey(const PortList& ports, unsigned key, PkeySpelling spelling);

struct PkeyVariable {
  std::string_view name;
  PkeySpelling spelling = PkeySpelling::c_integer;
  bool only_if_set = false;
};

void correct_pkey(Correction& job, const PkeyVariable& variable, const PortList& ports);

}  // namespace fabric_check
