#include "core/model/config.hpp"

#include "core/base/text.hpp"

namespace fabric_check {

Config Config::in_partition(const std::string& name) const {
  Config own = *this;
  own.partitions.clear();
  if (const auto found = partitions.find(name); found != partitions.end()) {
    own.mode = found->second.mode;
    own.allow_waiver = found->second.allow_waiver;
    own.hide_dead_ports = found->second.hide_dead_ports;
    own.on_fault = found->second.on_fault;
    own.policy = found->second.policy;
  }
  return own;
}

std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto count = parse_integer<std::uint16_t>(text.substr(0, text.size() - 1));
  if (count && text.back() == 's') return std::chrono::seconds{*count};
  if (count && text.back() == 'm') return std::chrono::minutes{*count};
  if (count && text.back() == 'h') return std::chrono::hours{*count};
  return std::nullopt;
}

}  // namespace fabric_check
