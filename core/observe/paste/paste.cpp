#include "core/observe/paste/paste.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/observe/paste/listings.hpp"
#include "core/observe/paste/prompts.hpp"
#include "core/observe/paste/rdma_link.hpp"
#include "core/observe/paste/tables.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

// A machine's listings, merged.
struct ListedMachine {
  std::string source;
  std::map<std::string, PasteValues> devices;
  std::map<std::pair<std::string, int>, ListedPort> ports;
  std::vector<std::pair<std::string, int>> order;
  std::set<std::tuple<int, std::string, int>> rows;  // By tool, device and port.
};

// "0x0002c90300000a01" and "0002:c903:0000:0a01" are one GUID. Zero or a blanked-out one tells nothing.
bool identities_differ(const PasteValues& a, const PasteValues& b, PasteKey key) {
  const auto identity = [key](const PasteValues& values) {
    constexpr std::size_t guid_digits = 16;
    std::string digits{first_word(value_of(values, key))};
    std::erase(digits, ':');
    if (digits.size() < guid_digits) return std::uint64_t{0};
    return parse_integer<std::uint64_t>(digits.substr(digits.size() - guid_digits), 16).value_or(0);
  };
  return identity(a) != 0 && identity(b) != 0 && identity(a) != identity(b);
}

std::tuple<int, std::string, int> row_of(const Listing& listing) {
  return {listing.table, listing.device, listing.ports.front().number};
}

// A table that is pasted twice shows no second machine.
std::vector<Listing> without_repeated_tables(const std::vector<Listing>& listings) {
  std::vector<std::vector<Listing>> tables;  // Any other listing stands alone.
  std::set<std::tuple<int, std::string, int>> rows;
  for (const Listing& listing : listings) {
    const bool continues = listing.table != 0 && !tables.empty() && tables.back().back().table == listing.table &&
                           !rows.contains(row_of(listing));
    if (!continues) {
      tables.emplace_back();
      rows.clear();
    }
    tables.back().push_back(listing);
    rows.insert(row_of(listing));
  }
  tables.erase(std::unique(tables.begin(), tables.end()), tables.end());
  std::vector<Listing> kept;
  for (const auto& table : tables) kept.insert(kept.end(), table.begin(), table.end());
  return kept;
}

bool is_another_machine(const ListedMachine& machine, const Listing& listing) {
  // A table has no GUID, and each port once.
  if (listing.source.empty() && listing.table != 0 && machine.rows.contains(row_of(listing))) return true;
  const auto device = machine.devices.find(listing.device);
  if (device == machine.devices.end()) return false;
  if (identities_differ(device->second, listing.values, PasteKey::node_guid)) return true;
  const auto port = machine.ports.find({listing.device, listing.ports.front().number});
  return port != machine.ports.end() &&
         identities_differ(port->second.values, listing.ports.front().values, PasteKey::default_gid);
}

void merge_listing(ListedMachine& machine, const Listing& listing) {
  const auto update = [](PasteValues& known, const PasteValues& later) {
    for (const auto& [key, value] : later) {
      if (!value.empty()) known[key] = value;
    }
  };
  machine.rows.insert(row_of(listing));
  update(machine.devices[listing.device], listing.values);
  for (const ListedPort& port : listing.ports) {
    const auto [place, is_new] = machine.ports.try_emplace({listing.device, port.number}, port);
    if (is_new) machine.order.push_back(place->first);
    update(place->second.values, port.values);
    if (!port.gids.empty()) place->second.gids = port.gids;
  }
}

std::vector<ListedMachine> group_machines(const std::vector<Listing>& listings) {
  std::vector<ListedMachine> machines;
  std::map<std::string, std::size_t> latest;  // By source.
  for (const Listing& listing : listings) {
    const auto [place, is_new] = latest.try_emplace(listing.source);
    if (is_new || is_another_machine(machines[place->second], listing)) {
      place->second = machines.size();
      machines.push_back({.source = listing.source});
    }
    merge_listing(machines[place->second], listing);
  }
  return machines;
}

std::string pasted_driver(const std::string& name, const PasteValues& device) {
  const std::string id =
      fmt::format("{}:{}", first_word(value_of(device, PasteKey::vendor_id)), value_of(device, PasteKey::part_id));
  if (starts_with_any(id, {"0x1175:9456", "0x1175:9457"})) return "hfi1";
  if (value_of(device, PasteKey::board_id).find("Omni-Path") != std::string_view::npos) return "hfi1";
  if (id.starts_with("0x1d0f:")) return "efa";
  if (id.starts_with("0x626d74:")) return "siw";
  return driver_by_name(name);
}

// A RoCE table that is shown in part or without its types would suggest a wrong index, so it is left out.
std::vector<Gid> pasted_gids(const ListedPort& listed, Fabric fabric) {
  std::map<int, Gid> by_index;
  const auto add = [&](int index, std::string_view text) {
    if (auto gid = parse_gid(index, first_word(text), text, fabric)) by_index[index] = std::move(*gid);
  };
  if (!traits_of(fabric).has_gid_kinds) add(0, value_of(listed.values, PasteKey::default_gid));
  for (const std::string_view line : listed.gids) {
    const std::size_t end = line.find("]:");
    const auto index = parse_integer<std::uint16_t>(trim(line.substr(0, end)));
    const bool lacks_type = traits_of(fabric).has_gid_kinds && listed.gids.size() > 1 && line.find("RoCE") == line.npos;
    if (end != line.npos && index && !lacks_type) add(*index, trim(line.substr(end + 2)));
  }
  std::vector<Gid> gids;
  gids.reserve(by_index.size());
  for (auto& [index, gid] : by_index) gids.push_back(std::move(gid));
  return gids;
}

std::optional<Port> pasted_port(const std::string& name, const PasteValues& device, const ListedPort& listed) {
  const auto value = [&](PasteKey key) { return value_of(listed.values, key); };
  Port port{.device = name,
            .number = listed.number,
            .state = parse_port_state(value(PasteKey::state)),
            .link_layer = parse_link_layer(value(PasteKey::link_layer)),
            .physical_state = parse_physical_state(value(PasteKey::physical_state)),
            .width = static_cast<int>(leading_number(value(PasteKey::width))),
            .mtu = static_cast<int>(leading_number(value(PasteKey::mtu))),
            .driver = pasted_driver(name, device),
            .model = std::string{value_of(device, PasteKey::board_id)},
            .firmware = std::string{first_word(value_of(device, PasteKey::firmware))}};
  const auto fabric = fabric_of(port.driver, first_word(value_of(device, PasteKey::transport)), port.link_layer);
  if (!fabric) return std::nullopt;
  port.fabric = *fabric;
  if (port.model.empty()) port.model = first_word(value_of(device, PasteKey::adapter_type));
  set_rate(port, value(PasteKey::rate));
  if (port.rate_gbps == 0) port.rate_gbps = port.width * leading_number(value(PasteKey::lane_speed));
  if (traits_of(port.fabric).has_subnet_manager()) {
    port.lid = parse_decimal_or_hex(first_word(value(PasteKey::lid)));
    port.sm_lid = parse_decimal_or_hex(first_word(value(PasteKey::sm_lid)));
  }
  port.gids = pasted_gids(listed, port.fabric);
  return port;
}

// ibv_devinfo gives "transport: InfiniBand" on RoCE too. Only a subnet manager gives LIDs.
void add_port(Port port, const ListedPort& listed, PastedMachine& machine) {
  const bool is_in_doubt = port.fabric == Fabric::ib && port.link_layer == LinkLayer::unspecified &&
                           port.lid.value_or(0) == 0 && port.sm_lid.value_or(0) == 0 && port.driver != "ib_qib";
  if (is_in_doubt) {
    machine.remarks.push_back(fmt::format("{} is {}; its link layer is not shown", port.label(), name_of(port.state)));
    return;
  }
  if (value_of(listed.values, PasteKey::state) == ipoib_down) {
    machine.remarks.push_back(port.label() + " has its IPoIB interface down; the port's own state is not shown");
    return;
  }
  if (value_of(listed.values, PasteKey::state) == state_not_shown)
    machine.remarks.push_back(port.label() + " is taken to be Active; its state is not shown");
  machine.inventory.ports.push_back(std::move(port));
}

}  // namespace

Result<std::vector<PastedMachine>> parse_pasted_machines(std::string_view text) {
  if (text.size() > max_paste_bytes) {
    return tl::unexpected(fmt::format("larger than the limit of {} bytes", max_paste_bytes));
  }
  std::vector<Listing> listings;
  // The tools that tell more come later.
  for (const auto find : {find_table_rows, find_rdma_links, find_paste_fields}) {
    for (const HostsPart& part : split_at_prompts(text)) {
      for (Listing& listing : group_listings(find(part.text))) {
        if (listing.source.empty()) listing.source = part.host;
        const bool shows_state = value_of(listing.ports.front().values, PasteKey::state) != state_not_shown;
        if (find != find_paste_fields && shows_state) listing.table = find == find_rdma_links ? 1 : 2;
        listings.push_back(std::move(listing));
      }
    }
  }
  std::vector<PastedMachine> machines;
  for (const ListedMachine& listed : group_machines(without_repeated_tables(listings))) {
    if (listed.order.size() > max_ports_per_machine) {
      return tl::unexpected(fmt::format("shows more than the limit of {} ports", max_ports_per_machine));
    }
    PastedMachine machine{.name = listed.source};
    for (const auto& key : listed.order) {
      auto port = pasted_port(key.first, listed.devices.at(key.first), listed.ports.at(key));
      if (port) add_port(std::move(*port), listed.ports.at(key), machine);
    }
    if (!machine.inventory.ports.empty() || !machine.remarks.empty()) machines.push_back(std::move(machine));
  }
  if (machines.empty()) return tl::unexpected(fmt::format("{}; expected {}", no_ports_error, expected_listings));
  return machines;
}

}  // namespace fabric_check
