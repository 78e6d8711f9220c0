#include "core/observe/paste/tables.hpp"

#include <fmt/format.h>

#include <span>

#include "core/base/host_list.hpp"
#include "core/base/text.hpp"
#include "core/observe/paste/plain_text.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

using RowWords = std::span<const std::string_view>;

class TableRows {
 public:
  void add(RowWords words) {
    source_.clear();
    if (!words.empty() && words.front().ends_with(':')) {
      if (words.front() != "fabric-check:") source_ = words.front().substr(0, words.front().size() - 1);
      words = words.subspan(1);
    }
    constexpr std::size_t fewest_words = 5;
    if (words.size() >= fewest_words && !add_netdev(words) && !add_gid(words)) add_own_row(words);
  }

  std::vector<PasteField> fields;

 private:
  void put(PasteKey key, std::string_view value) { fields.push_back({key, printable(value, 100), source_}); }

  // "mlx5_0 port 1 ==> ib0 (Up)". With -v, more stands between the device and "port", and the port's state after.
  bool add_netdev(RowWords words) {
    const auto arrow = std::ranges::find(words, "==>");
    // A card's description may have that word too.
    const auto after_port = std::find(std::make_reverse_iterator(arrow), words.rend(), "port").base();
    if (after_port - words.begin() < 2 || arrow - after_port < 1 || words.end() - arrow < 3) return false;
    const auto port = after_port - 1;
    const std::string_view device = port - words.begin() == 1 ? words[0] : words[1];
    std::string_view state = arrow[1].starts_with("ib") ? ipoib_down : "DOWN";
    if (arrow[2] == "(Up)") state = "ACTIVE";
    if (arrow - port > 2) state = port[2].substr(1);
    put(PasteKey::ibstatus_device, fmt::format("{} port {}", device, port[1]));
    put(PasteKey::state, state);
    // IPoIB may have any name, but no Ethernet interface has such a one.
    if (arrow[1].starts_with("ib")) put(PasteKey::link_layer, "InfiniBand");
    if (starts_with_any(arrow[1], {"en", "eth"})) put(PasteKey::link_layer, "Ethernet");
    return true;
  }

  // "mlx5_0 1 3 0000:0000:0000:0000:0000:ffff:0a01:0005 10.1.0.5 v2 eth0"
  bool add_gid(RowWords words) {
    constexpr std::size_t gid_characters = 39;
    const auto version = std::ranges::find_if(words, [](auto word) { return word == "v1" || word == "v2"; });
    if (!parse_integer<int>(words[1]) || !parse_integer<int>(words[2]) || words[3].size() != gid_characters ||
        version == words.end())
      return false;
    const std::string heading = fmt::format("{} port {}", words[0], words[1]);
    if (std::exchange(last_gid_port_, source_ + heading) != source_ + heading) {
      put(PasteKey::ibstatus_device, heading);
      put(PasteKey::state, state_not_shown);
      // Only an Ethernet port's GIDs have an interface.
      put(PasteKey::link_layer, version + 1 == words.end() ? "InfiniBand" : "Ethernet");
    }
    put(PasteKey::gid, fmt::format("{}]: {}, RoCE {}", words[2], words[3], *version));
    return true;
  }

  // "n[1-2] mlx5_0:1 ib active 400 yes"
  void add_own_row(RowWords words) {
    constexpr std::size_t most_nodes = 64;
    const std::size_t colon = words[1].find(':');
    if (colon == std::string::npos || (words[2] != "ib" && words[2] != "roce") || !from_name<PortState>(words[3]))
      return;
    Hosts hosts = expand_hosts(words[0]).value_or(Hosts{});
    hosts.resize(std::min(hosts.size(), most_nodes));
    for (const std::string& host : hosts) {
      source_ = host;
      put(PasteKey::ibstatus_device, fmt::format("{} port {}", words[1].substr(0, colon), words[1].substr(colon + 1)));
      put(PasteKey::state, words[3]);
      put(PasteKey::rate, words[4]);
      put(PasteKey::link_layer, words[2] == "ib" ? "InfiniBand" : "Ethernet");
    }
  }

  std::string source_;
  std::string last_gid_port_;
};

}  // namespace

std::vector<PasteField> find_table_rows(std::string_view text) {
  const std::string plain = plain_text(text);
  TableRows rows;
  for (const std::string_view line : split(plain, '\n')) rows.add(split(without_margin(line), ' '));
  return std::move(rows.fields);
}

}  // namespace fabric_check
