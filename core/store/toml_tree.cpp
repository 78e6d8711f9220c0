#include "core/store/toml_tree.hpp"

// Some of the library's assertions fail on bad text, such as "[=", which its next lines refuse properly. With NDEBUG it
// would have the compiler assume them instead.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

namespace fabric_check {
namespace {

TomlValue tree_of(const toml::node& node) {
  TomlValue tree{.line = static_cast<int>(node.source().begin.line)};
  if (const toml::table* table = node.as_table()) {
    tree.kind = TomlValue::Kind::table;
    for (const auto& [key, value] : *table) tree.items.emplace_back(tree_of(value)).key = key.str();
  }
  if (const toml::array* list = node.as_array()) {
    tree.kind = TomlValue::Kind::list;
    for (const toml::node& item : *list) tree.items.push_back(tree_of(item));
  }
  if (node.is_boolean()) tree.value = node.as_boolean()->get();
  if (node.is_integer()) tree.value = node.as_integer()->get();
  if (node.is_floating_point()) tree.value = node.as_floating_point()->get();
  if (node.is_string()) tree.value = node.as_string()->get();
  return tree;
}

}  // namespace

TomlValue parse_toml(const std::string& text) {
  try {
    return tree_of(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw TomlError{static_cast<int>(error.source().begin.line), std::string{error.description()}};
  }
}

}  // namespace fabric_check
