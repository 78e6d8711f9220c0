#include "core/observe/paste/rdma_link.hpp"

#include <array>
#include <map>

#include "core/base/text.hpp"
#include "core/observe/paste/plain_text.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

using LinkWords = std::map<std::string_view, std::string_view>;

// "mlx5_0/1", or "mlx5_0/1:" from releases before 5.2, as "mlx5_0 port 1". Else empty.
std::string link_heading(std::string_view word) {
  if (word.ends_with(':')) word.remove_suffix(1);
  const std::size_t slash = word.find('/');
  if (slash == std::string::npos || !parse_integer<std::uint8_t>(word.substr(slash + 1))) return "";
  return std::string{word.substr(0, slash)} + " port " + std::string{word.substr(slash + 1)};
}

LinkWords link_words(const std::vector<std::string_view>& words, std::size_t first) {
  constexpr std::array keys{"subnet_prefix", "lid", "sm_lid", "lmc", "state", "physical_state", "netdev"};
  LinkWords found;
  for (std::size_t at = first;
       at + 1 < words.size() && contains(keys, words[at]) && found.emplace(words[at], words[at + 1]).second;)
    at += 2;
  return found;
}

// What pdsh or `srun -l` put before "link".
std::string link_source(const std::vector<std::string_view>& words, std::size_t heading,
                        const std::map<std::string_view, int>& uses) {
  const std::string_view label = heading >= 2 && words[heading - 1] == "link" ? words[heading - 2] : "";
  // A sentence may end in a colon too.
  const bool is_label =
      label.ends_with(':') && (label.find_first_of("0123456789") != std::string::npos || uses.at(label) > 1);
  return is_label ? std::string{label.substr(0, label.size() - 1)} : "";
}

}  // namespace

std::vector<PasteField> find_rdma_links(std::string_view text) {
  const std::string flowing = flowing_text(text);
  std::vector<std::string_view> words = split(flowing, ' ');
  std::erase_if(words, [](std::string_view word) { return without_margin(word).empty(); });
  std::map<std::string_view, int> uses;
  for (const std::string_view word : words) ++uses[word];
  std::vector<PasteField> fields;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string heading = link_heading(words[at]);
    LinkWords link = heading.empty() ? LinkWords{} : link_words(words, at + 1);
    if (parse_port_state(link["state"]) == PortState::unknown) continue;
    const auto add = [&](PasteKey key, std::string_view value) {
      fields.push_back({key, printable(value, 100), link_source(words, at, uses)});
    };
    add(PasteKey::ibstatus_device, heading);
    add(PasteKey::state, link["state"]);
    add(PasteKey::physical_state, link["physical_state"]);
    // Only ports that have a subnet manager show a LID, and EFA's have no interface either.
    if (link.contains("lid") || link.contains("netdev"))
      add(PasteKey::link_layer, link.contains("lid") ? "InfiniBand" : "Ethernet");
    add(PasteKey::lid, link["lid"]);
    add(PasteKey::sm_lid, link["sm_lid"]);
  }
  return fields;
}

}  // namespace fabric_check
