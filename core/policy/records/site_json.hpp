// Where a site keeps JSON in a comment, our text goes inside it, so that the whole is still JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

struct SharedComment {
  std::string site;
  std::string own;
};

// An object gets the member "fabric-check", and an array a last element with that member. Nothing if `site` is neither.
std::optional<std::string> inside_json(const SharedComment& comment);

// The reverse. Nothing if the text has nothing of ours in that way.
std::optional<SharedComment> out_of_json(std::string_view text);

}  // namespace fabric_check
