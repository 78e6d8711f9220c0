#include "tests/twin/verbs/cable.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

namespace twin {
namespace {

const char* const cables_root = "/run/lab/cables/";

// NAME=value lines, of which the last for a name counts.
Cable read_cable(const std::string& name) {
  const std::string lines = "\n" + file_text(cables_root + name) + "\n";
  const auto text = [&](const std::string& key) -> std::string {
    const std::size_t found = lines.rfind("\n" + key + "=");
    if (found == std::string::npos) return "";
    const std::size_t start = found + key.size() + 2;
    return lines.substr(start, lines.find('\n', start) - start);
  };
  const auto number = [&](const char* key) { return static_cast<int>(std::strtol(text(key).c_str(), nullptr, 0)); };
  return {.network = text("network"),
          .station = number("station"),
          .leaf = number("leaf"),
          .uplink_cut = number("uplink_cut") != 0,
          .mtu = number("mtu"),
          .largest_packet = number("largest_packet"),
          .mbit = number("mbit"),
          .card_mbit = number("card_mbit"),
          .lost_per_mille = number("lost_per_mille"),
          .has_bad_way = number("has_bad_way") != 0,
          .needs_header = number("needs_header") != 0,
          .table_slots = number("table_slots"),
          .counts_header = number("counts_header") != 0,
          .resolves_in_turn = number("resolves_in_turn") != 0,
          .lost_arps = number("lost_arps"),
          .refuses_datagrams = number("refuses_datagrams") != 0,
          .drops_datagrams = number("drops_datagrams") != 0,
          .largest_send = number("largest_send"),
          .dropped_class = number("dropped_class"),
          .dropped_level = number("dropped_level"),
          .first_gid = number("first_gid"),
          .subnet = number("subnet"),
          .manager = number("manager")};
}

std::optional<GidEntry> read_gid(const Port& port, const std::string& index) {
  GidEntry entry;
  if (inet_pton(AF_INET6, file_text(port.directory + "/gids/" + index).c_str(), &entry.value) != 1) return std::nullopt;
  if (!port.ethernet || !entry.filled()) return entry;
  const bool v2 = file_text(port.directory + "/gid_attrs/types/" + index) == "RoCE v2";
  entry.type = v2 ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_ROCE_V1;
  entry.netdev = file_text(port.directory + "/gid_attrs/ndevs/" + index);
  return entry;
}

std::optional<std::uint16_t> read_pkey(const Port& port, const std::string& index) {
  const std::string text = file_text(port.directory + "/pkeys/" + index);
  if (text.empty()) return std::nullopt;
  return static_cast<std::uint16_t>(std::strtol(text.c_str(), nullptr, 0));
}

template <typename Entry>
std::optional<Entry> table_entry(const Port& port, std::vector<std::optional<Entry>>& known, int index,
                                 std::optional<Entry> (*read_entry)(const Port&, const std::string&)) {
  while (std::ssize(known) <= index && (known.empty() || known.back())) {
    known.push_back(read_entry(port, std::to_string(known.size())));
  }
  return index >= 0 && index < std::ssize(known) ? known[index] : std::nullopt;
}

}  // namespace

std::string file_text(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return "";
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = read(fd, buffer.data(), buffer.size())) > 0;) text.append(buffer.data(), count);
  close(fd);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

long file_number(const std::string& path) { return std::strtol(file_text(path).c_str(), nullptr, 0); }

std::optional<GidEntry> Port::gid(int index) const { return table_entry(*this, known_gids, index, read_gid); }

std::optional<std::uint16_t> Port::pkey(int index) const { return table_entry(*this, known_pkeys, index, read_pkey); }

bool Port::has_gid(const ibv_gid& value, ibv_gid_type type) const {
  for (int index = 0; const auto entry = gid(index); ++index) {
    if (entry->type == type && std::memcmp(&entry->value, &value, sizeof value) == 0) return true;
  }
  return false;
}

std::optional<Port> read_port(const ibv_device& device, int number) {
  const std::string name = file_text(std::string{device.dev_path} + "/ibdev");
  Port port{.directory = "/sys/class/infiniband/" + name + "/ports/" + std::to_string(number)};
  port.state = static_cast<ibv_port_state>(file_number(port.directory + "/state"));
  if (port.state == IBV_PORT_NOP) return std::nullopt;
  port.ethernet = file_text(port.directory + "/link_layer") == "Ethernet";
  port.cable = read_cable(std::string{device.dev_name} + "." + std::to_string(number));
  return port;
}

const Port* find_port(const ibv_device& device, int number) {
  struct Known {
    off_t changes = -1;
    std::optional<Port> port;
  };
  // Never destroyed, since the card's thread outlives main().
  static auto& ports = *new std::map<std::pair<const ibv_device*, int>, Known>;
  // The lab makes this file longer with each change.
  struct stat stamp {};
  stat((std::string{cables_root} + "changes").c_str(), &stamp);
  Known& known = ports[{&device, number}];
  if (known.changes != stamp.st_size) known = {stamp.st_size, read_port(device, number)};
  return known.port ? &*known.port : nullptr;
}

std::optional<int> find_neighbour(const std::string& network, const ibv_gid& address) {
  std::string path = std::string{wire_root} + "/" + network + "/neighbours/";
  for (int i = 0; i < 16; i += 2) {
    std::array<char, 8> group{};
    std::snprintf(group.data(), group.size(), "%s%02x%02x", i == 0 ? "" : ":", address.raw[i], address.raw[i + 1]);
    path += group.data();
  }
  const long station = file_number(path);
  return station == 0 ? std::nullopt : std::optional{static_cast<int>(station)};
}

}  // namespace twin
