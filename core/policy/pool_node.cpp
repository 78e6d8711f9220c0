#include "core/policy/pool_node.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/policy/records/comment.hpp"

namespace fabric_check {

const Check* PoolNode::our_check() const {
  const std::string_view words = after_prefix(reason, message_prefix).value_or("");
  return find_check(words.substr(0, words.find_first_of(" :")));
}

std::string PoolNode::our_port() const {
  const Check* check = our_check();
  if (check == nullptr) return "";
  const std::string_view rest = std::string_view{reason}.substr(message_prefix.size() + check->code.size());
  return rest.starts_with(' ') ? std::string{rest.substr(1, rest.find(": ") - 1)} : "";
}

bool PoolNode::drained_by_us() const {
  // `scontrol reboot nextstate=DOWN` lifts the drain, and leaves the node down with these words after our reason.
  const bool was_put_down = reason.find(" : reboot complete") != std::string::npos;
  return (drained || (down && !was_put_down)) && our_check() != nullptr;
}

Marks PoolNode::marks() const { return Comment::parse(comment).marks; }

std::int64_t PoolNode::swept() const {
  const Marks sweeps = marks_of_kind(marks(), marks::swept);
  return sweeps.empty() || vacant ? 0 : sweeps.back().time;
}

bool PoolNode::is_idle_and_healthy() const {
  return is_free() && std::ranges::none_of(marks(), &Mark::shows_open_fault);
}

std::string drain_reason(const Finding& finding, const std::string& lookalike) {
  // Each part is shortened separately, so that a long part does not push out the next.
  const auto part = [](const char* lead, const std::string& text) {
    constexpr std::size_t max_bytes = 64;
    return text.empty() ? "" : lead + printable(text, max_bytes);
  };
  return fmt::format("{}{}{}:{}{}{}", message_prefix, printable(finding.code), part(" ", finding.port),
                     part(" observed ", finding.observed), part(", expected ", finding.expected),
                     part("; the node or ", lookalike));
}

}  // namespace fabric_check
