#include "core/observe/paste/prompts.hpp"

#include <set>

#include "core/base/text.hpp"
#include "core/observe/paste/plain_text.hpp"

namespace fabric_check {
namespace {

std::string host_after_user(std::string_view word) {
  constexpr std::size_t longest_name = 64;
  word.remove_prefix(word.find('@') + 1);
  return std::string{word.substr(0, std::min(word.find_first_of(":]$#."), longest_name))};
}

// "ann@n1:~$ ibstat", "[ann@n1 ~]$ ibstat", "n1:~ # ibstat" or "$ ssh n1 ibstat". Empty for any other line.
std::string host_in_prompt(std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  // Conda's environment.
  if (!words.empty() && words.front().starts_with('(')) words.erase(words.begin());
  if (words.empty()) return {};
  const std::string_view first = words.front();
  const bool has_folder = first.find(":~") != std::string::npos;
  const bool is_prompt =
      has_folder || (contains(first, '@') && (first.starts_with('[') || first.ends_with('$') || first.ends_with('#')));
  const auto ssh = std::ranges::find(words, "ssh");
  if ((is_prompt || first == "$" || first == "ssh") && words.end() - ssh > 1 && !ssh[1].starts_with('-'))
    return host_after_user(ssh[1]);
  return is_prompt ? host_after_user(first) : "";
}

}  // namespace

std::vector<HostsPart> split_at_prompts(std::string_view pasted) {
  const std::string plain = plain_text(pasted);
  std::vector<HostsPart> parts(1);
  std::set<std::string> hosts;
  for (const std::string_view line : split(plain, '\n')) {
    if (const std::string host = host_in_prompt(without_margin(line)); !host.empty() && host != parts.back().host) {
      parts.push_back({host});
      hosts.insert(host);
    }
    parts.back().text.append(line).push_back('\n');
  }
  return hosts.size() > 1 ? parts : std::vector{HostsPart{"", std::string{pasted}}};
}

}  // namespace fabric_check
