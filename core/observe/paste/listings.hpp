// Groups pasted fields by the device and port that they describe.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/observe/paste/fields.hpp"

namespace fabric_check {

using PasteValues = std::map<PasteKey, std::string>;

struct ListedPort {
  int number = 1;
  PasteValues values;
  std::vector<std::string> gids;  // "3]: ::ffff:10.0.0.1, RoCE v2"

  bool operator==(const ListedPort&) const = default;
};

// What one run of one tool printed about one device.
struct Listing {
  std::string source;
  std::string device;
  PasteValues values;
  std::vector<ListedPort> ports;
  int table = 0;  // Equal for the rows of one tool that has a line for each port. Zero for any other.

  bool operator==(const Listing&) const = default;
};

// In the order of the text. Each has at least one port; ports whose device is not named are left out.
std::vector<Listing> group_listings(const std::vector<PasteField>& fields);

// Empty if there is none.
std::string_view value_of(const PasteValues& values, PasteKey key);
std::string_view first_word(std::string_view text);

}  // namespace fabric_check
