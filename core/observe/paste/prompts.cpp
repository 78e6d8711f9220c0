#include "core/observe/paste/prompts.hpp"

#include <set>

#include "core/base/text.hpp"
#include "core/observe/paste/plain_text.hpp"

namespace fabric_check {
namespace {

using Words = std::vector<std::string_view>;

// A name loses its domain, and an address stays whole.
std::string host_after_user(std::string_view word) {
  constexpr std::size_t longest_name = 64;
  word.remove_prefix(word.find('@') + 1);
  word = word.substr(0, std::min(word.find_first_of(":]$#"), longest_name));
  const bool is_address = word.find_first_not_of("0123456789.") == std::string::npos;
  return std::string{is_address ? word : word.substr(0, word.find('.'))};
}

// "ssh n1", "srun -w n1" or "srun --nodelist=n1".
std::string host_in_command(const Words& words) {
  const bool has_srun = contains(words, "srun");
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (const auto named = after_prefix(words[at], "--nodelist="); named && has_srun) return host_after_user(*named);
    const bool leads_to_host = words[at] == "ssh" || (has_srun && words[at] == "-w");
    if (leads_to_host && at + 1 < words.size() && !words[at + 1].starts_with('-'))
      return host_after_user(words[at + 1]);
  }
  return {};
}

// "ann@n1:~$ ibstat", "[ann@n1 ~]$ ibstat", "ann@n1 ~ % ibstat", "n1:~ # ibstat" or "$ ssh n1 ibstat".
std::string host_in_prompt(Words words) {
  // Conda's environment.
  if (!words.empty() && words.front().starts_with('(')) words.erase(words.begin());
  if (words.empty()) return {};
  const std::string_view first = words.front();
  const bool has_folder = first.find(":~") != std::string::npos;
  const bool ends_like_one =
      first.starts_with('[') || first.ends_with('$') || first.ends_with('#') || (words.size() > 2 && words[2] == "%");
  const bool is_prompt = has_folder || (contains(first, '@') && ends_like_one);
  const std::string named = is_prompt || first == "$" || first == "ssh" ? host_in_command(words) : "";
  return named.empty() && is_prompt ? host_after_user(first) : named;
}

// "On node1:" or "node A:"; or a line of `clush -b`, which has dashes above and below it.
std::string host_in_heading(const Words& words, bool is_between_dashes) {
  constexpr std::array leads{"on", "node", "host", "server", "machine"};
  if (words.empty() || words.size() > 3) return {};
  if (is_between_dashes) return words.size() == 1 || words[1].starts_with('(') ? std::string{words.front()} : "";
  const bool has_only_leads = std::all_of(words.begin(), words.end() - 1,
                                          [&](std::string_view word) { return contains(leads, lower_case(word)); });
  return words.size() > 1 && has_only_leads && words.back().ends_with(':') ? host_after_user(words.back()) : "";
}

std::string host_at(const std::vector<std::string_view>& lines, std::size_t at) {
  const auto is_dashes = [&](std::size_t place) {
    return place < lines.size() && without_margin(lines[place]) == "---------------";
  };
  const Words words = split(without_margin(lines[at]), ' ');
  const std::string prompted = host_in_prompt(words);
  return prompted.empty() ? host_in_heading(words, is_dashes(at - 1) && is_dashes(at + 1)) : prompted;
}

}  // namespace

std::vector<HostsPart> split_at_prompts(std::string_view pasted) {
  const std::string plain = plain_text(pasted);
  std::vector<HostsPart> parts(1);
  std::set<std::string> hosts;
  const std::vector<std::string_view> lines = split(plain, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (const std::string host = host_at(lines, at); !host.empty() && host != parts.back().host) {
      parts.push_back({host});
      hosts.insert(host);
    }
    parts.back().text.append(lines[at]).push_back('\n');
  }
  return hosts.size() > 1 ? parts : std::vector{HostsPart{"", std::string{pasted}}};
}

}  // namespace fabric_check
