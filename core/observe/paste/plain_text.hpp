// Pasted text, without what mail, web pages and terminals have done to it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabric_check {

// Printable ASCII in lines, with single spaces and no quotes.
std::string plain_text(std::string_view pasted);
// A line of that, without the signs that quote it.
std::string_view without_margin(std::string_view line);
// All of it on one line, so that it does not matter where it was wrapped.
// `line_starts` gets the place at which each line begins there.
std::string flowing_text(std::string_view pasted, std::vector<std::size_t>* line_starts = nullptr);

}  // namespace fabric_check
