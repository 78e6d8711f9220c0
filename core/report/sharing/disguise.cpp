#include "core/report/sharing/disguise.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
constexpr std::size_t mac_digits = 12;

// Gives each longest run of letters, digits and those signs to `change`.
std::string with_words_changed(std::string_view text, std::string_view signs,
                               const std::function<std::string(std::string_view)>& change) {
  const auto is_part = [&](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(signs, c); };
  std::string changed;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    while (end < text.size() && is_part(text[end])) ++end;
    changed += end == start ? std::string(1, text[end++]) : change(text.substr(start, end - start));
  }
  return changed;
}

std::vector<std::uint8_t> bytes_of_hex(std::string_view digits) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i + 1 < digits.size(); i += 2)
    bytes.push_back(parse_integer<std::uint8_t>(digits.substr(i, 2), 16).value_or(0));
  return bytes;
}

// With the colons where `pattern` has them.
std::string hex_like(std::string pattern, const std::vector<std::uint8_t>& bytes) {
  std::string digits;
  for (const std::uint8_t byte : bytes) digits += fmt::format("{:02x}", byte);
  std::size_t next = 0;
  for (char& c : pattern) c = c == ':' ? c : digits.at(next++);
  return pattern;
}

// The bytes of "0002:c903:0000:0001" or "52:54:00:12:34:56". None if the word is not of that form.
std::vector<std::uint8_t> grouped_bytes(std::string word) {
  const std::vector<std::string_view> groups = split(word, ':');
  const auto is_alike = [&](std::string_view group) {
    return group.size() == groups.front().size() && group.size() % 2 == 0 &&
           group.find_first_not_of(hex_digits) == std::string_view::npos;
  };
  if (groups.size() < 4 || word.find("::") != std::string::npos || !std::ranges::all_of(groups, is_alike)) return {};
  std::erase(word, ':');
  return word.size() < mac_digits ? std::vector<std::uint8_t>{} : bytes_of_hex(word);
}

std::string ip_text(int family, const std::vector<std::uint8_t>& bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, bytes.data(), text.data(), text.size());
}

}  // namespace

Disguise::Disguise(const Hosts& hosts, std::seed_seq& seed) : random_(seed) {
  // A stand-in must not be the real name of another node.
  const auto looks_like_ours = [](const std::string& host) { return host.starts_with("node"); };
  const char* stem = std::ranges::any_of(hosts, looks_like_ours) ? "machine" : "node";
  for (const std::string& host : hosts) {
    places_[host] = stand_ins_.size();
    stand_ins_.push_back(stem + std::to_string(stand_ins_.size() + 1));
  }
}

std::string Disguise::without_names(std::string_view text) const {
  const auto replaced = [&](std::string_view list) -> std::optional<std::string> {
    Hosts names = expand_hosts(list).value_or(Hosts{});
    for (std::string& name : names) {
      auto place = places_.find(name);
      if (place == places_.end()) place = places_.find(name.substr(0, name.find('.')));
      if (place == places_.end()) return std::nullopt;
      name = stand_ins_[place->second];
    }
    return names.empty() ? std::nullopt : std::optional{fold_hosts(names)};
  };
  const auto in_name = [&](std::string_view word) { return replaced(word).value_or(std::string{word}); };
  return with_words_changed(text, "._-[],", [&](std::string_view word) {
    const std::size_t end = word.find_last_not_of(",.") + 1;
    const std::optional<std::string> list = replaced(word.substr(0, end));
    return list ? *list + std::string{word.substr(end)} : with_words_changed(word, "._-", in_name);
  });
}

std::string Disguise::without_addresses(std::string_view text) {
  const auto in_word = [&](std::string_view word) { return hex_ending(word); };
  // An address may stand between other signs, as in "addr:10.0.0.1:4791".
  const auto trying = [&](std::string_view signs, const auto& otherwise) {
    return [this, signs, &otherwise](std::string_view word) {
      const std::size_t end = word.ends_with("::") ? word.size() : word.find_last_not_of(":.") + 1;
      const std::optional<std::string> found = address(std::string{word.substr(0, end)});
      return found ? *found + std::string{word.substr(end)} : with_words_changed(word, signs, otherwise);
    };
  };
  const auto in_dotted_word = trying("", in_word);
  return with_words_changed(text, ":.", trying(".", in_dotted_word));
}

std::optional<std::string> Disguise::address(const std::string& word) {
  if (const Bytes bytes = grouped_bytes(word); !bytes.empty())
    return hex_like(word, bytes.size() == sizeof(in6_addr) ? ipv6(bytes) : identifier(bytes));
  if (Bytes bytes(sizeof(in_addr)); inet_pton(AF_INET, word.c_str(), bytes.data()) == 1)
    return ip_text(AF_INET, ipv4(bytes));
  if (Bytes bytes(sizeof(in6_addr)); inet_pton(AF_INET6, word.c_str(), bytes.data()) == 1)
    return ip_text(AF_INET6, ipv6(bytes));
  return std::nullopt;
}

// "0x0002c90300000001", and "enx525400123456". A long number in decimal is a counter.
std::string Disguise::hex_ending(std::string_view word) {
  const std::size_t start = word.find_last_not_of(hex_digits) + 1;
  const std::string_view digits = word.substr(start);
  const bool is_decimal = word.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_decimal || digits.size() < mac_digits || digits.size() % 2 != 0) return std::string{word};
  return std::string{word.substr(0, start)} + hex_like(std::string{digits}, identifier(bytes_of_hex(digits)));
}

Disguise::Bytes Disguise::scrambled(Bytes bytes, std::size_t kept_bytes) {
  std::string before = std::to_string(bytes.size()) + " ";
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    const unsigned mask = 0x80U >> (bit % 8);
    std::uint8_t& byte = bytes[bit / 8];
    // The first bit that may change always does, so that no address stands for itself.
    const bool flips = bit == 8 * kept_bytes ||
                       (bit > 8 * kept_bytes && flips_.try_emplace(before, (random_() & 1) != 0).first->second);
    before += (byte & mask) != 0 ? '1' : '0';
    if (flips) byte ^= mask;
  }
  return bytes;
}

Disguise::Bytes Disguise::ipv4(const Bytes& address) {
  const bool is_self_assigned = address[0] == 169 && address[1] == 254;
  return address[0] == 0 || address[0] == 127 ? address : scrambled(address, is_self_assigned ? 2 : 1);
}

Disguise::Bytes Disguise::identifier(const Bytes& bytes) {
  const bool is_link_local = bytes == Bytes{0xfe, 0x80, 0, 0, 0, 0, 0, 0};
  return is_link_local || bytes == Bytes(bytes.size()) ? bytes : scrambled(bytes, 2);
}

Disguise::Bytes Disguise::ipv6(const Bytes& address) {
  const Bytes ipv4_lead{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  const bool holds_ipv4 = std::equal(ipv4_lead.begin(), ipv4_lead.end(), address.begin());
  const auto middle = address.begin() + (holds_ipv4 ? std::ssize(ipv4_lead) : std::ssize(address) / 2);
  Bytes changed = holds_ipv4 ? ipv4_lead : identifier({address.begin(), middle});
  const Bytes rest = holds_ipv4 ? ipv4({middle, address.end()}) : identifier({middle, address.end()});
  changed.insert(changed.end(), rest.begin(), rest.end());
  return changed;
}

}  // namespace fabric_check
