// If a site keeps JSON in a comment, our text goes inside the JSON, so that the comment is still valid JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

struct SharedComment {
  std::string site;
  std::string own;
};

// An object gets the member "fabric-check". An array gets a last element with that member. Returns nothing if `site` is
// neither an object nor an array.
std::optional<std::string> inside_json(const SharedComment& comment);

// The reverse of `inside_json`. Returns nothing if the text is not JSON with our member in it.
std::optional<SharedComment> out_of_json(std::string_view text);

}  // namespace fabric_check
