#include "spank/helper/finding_manual.hpp"

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "spank/findings_page.hpp"

namespace fabric_check {
namespace {

// "[words](page.md)" gives "words".
std::string without_links(std::string text) {
  for (std::size_t middle = text.find("]("); middle != std::string::npos; middle = text.find("](")) {
    text.erase(middle, text.find(')', middle) + 1 - middle);
    text.erase(text.rfind('[', middle), 1);
  }
  return text;
}

}  // namespace

ManualEntry manual_entry(const std::string& code) {
  if (find_check(code) == nullptr) return {};
  const std::string_view page = findings_page;
  const std::string_view rest = page.substr(page.find("\n| `" + code + "` |") + 1);
  const std::string row = without_links(std::string{rest.substr(0, rest.find('\n'))});
  const std::vector<std::string_view> cells = split(row, '|');
  const auto cell = [&](std::size_t column) { return std::string{trim(cells.at(column))}; };
  return {cell(1), cell(2), cell(3), cell(4)};
}

}  // namespace fabric_check
