#include "core/stacks/frame/paths.hpp"

#include <algorithm>
#include <array>

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/stacks/frame/names.hpp"

namespace fabric_check {
namespace {

constexpr std::array all_paths{nccl_path, nvshmem_path, ucx_path, mvapich2_path, mvapich_path, psm3_path, verbs_path};
constexpr unsigned most_gid_index = 255;
constexpr unsigned most_traffic_class = 255;
constexpr unsigned most_service_level = 15;

// Nothing for "auto", "-1", and all else that leaves the choice to the library.
std::optional<int> number_in(const JobVariables& job, std::string_view name, unsigned most) {
  const std::optional<unsigned> number = parse_c_integer(trim(job.text(name)));
  return number && *number <= most ? std::optional{static_cast<int>(*number)} : std::nullopt;
}

Path address_part(const JobVariables& job, const PathVariables& names) {
  const std::string range{trim(job.text(names.address_range))};
  const std::optional<int> index = number_in(job, names.gid_index, most_gid_index);
  return {.gid_index = index, .address_range = index || network_of(range).empty() ? "" : range};
}

std::optional<std::uint16_t> partition_in(const JobVariables& job, const PkeyVariable& variable, const Port& port) {
  const std::optional<int> number = number_in(job, variable.name, UINT16_MAX);
  for (const PartitionKey& key : number ? port.pkeys : std::vector<PartitionKey>{}) {
    const bool is_it = variable.spelling == PkeySpelling::table_index
                           ? key.index == number
                           : partition_of(key.value) == partition_of(*number);
    if (is_it) return key.value | full_member;
  }
  return std::nullopt;
}

// Only the parts that differ from the verified path, and that a packet on this fabric has.
Path path_of(const Correction& job, const PathVariables& names, const PortList& ports) {
  const Selection& selection = job.selection();
  Path path;
  if (selection.fabric == Fabric::roce) {
    path = address_part(job, names);
    const auto differs = [&](const Port& port) {
      return gid_on(path, port) != nullptr && gid_on(path, port) != gid_for(port, selection.gid_kind);
    };
    if (!any_port(ports, differs)) path = {};
    path.traffic_class = number_in(job, names.traffic_class, most_traffic_class).value_or(0);
  } else {
    const Port& port = *ports.front();
    path.pkey = partition_in(job, names.partition, port);
    if (path.pkey && partition_for(port, path.pkey) == partition_for(port, selection.pkey)) path.pkey.reset();
  }
  path.service_level = number_in(job, names.service_level, most_service_level).value_or(0);
  return path;
}

// Each setting that has a part in the path, with its value on the verified one.
std::vector<std::pair<std::string_view, std::string>> settings_of(const Path& path, const Correction& job,
                                                                  const PathVariables& names, const PortList& ports) {
  std::vector<std::pair<std::string_view, std::string>> settings;
  if (path.gid_index) settings.emplace_back(names.gid_index, shared_gid_index(ports, job.selection().gid_kind));
  if (!path.address_range.empty()) {
    const char* everything = contains(path.address_range, ':') ? "::/0" : "0.0.0.0/0";
    settings.emplace_back(names.address_range, job.is_in_file(names.address_range) ? everything : "");
  }
  if (path.pkey) {
    const unsigned verified = partition_for(*ports.front(), job.selection().pkey)->value;
    settings.emplace_back(names.partition.name, spell_pkey(ports, verified, names.partition.spelling));
  }
  // Left to itself, UCX would take a class that nobody has probed.
  if (path.traffic_class != 0) settings.emplace_back(names.traffic_class, "0");
  if (path.service_level != 0) settings.emplace_back(names.service_level, "0");
  return settings;
}

}  // namespace

void correct_path(Correction& job, const PathVariables& names, const PortList& used) {
  const PortList ports = ports_where(used, [&](const Port& port) { return contains(job.good_ports(), &port); });
  if (ports.empty() || !traits_of(job.selection().fabric).carries_gpu_verbs) return;
  const Path path = path_of(job, names, ports);
  const bool is_silent = contains(job.selection().silent_paths, path);
  std::vector<std::string> words;
  for (const auto& [name, verified] : settings_of(path, job, names, ports)) {
    words.push_back(job.setting(name));
    if (is_silent) job.set(name, verified, "no RDMA passes on the path that the old value names");
  }
  if (!words.empty() && !is_silent) job.paths.push_back({path, join(words, " with ")});
}

bool names_path(const Environment& job, const LibrarySettings& files) {
  const JobVariables settings{job, files};
  return std::ranges::any_of(all_paths, [&](const PathVariables& names) {
    const std::array all{names.gid_index, names.address_range, names.partition.name, names.traffic_class,
                         names.service_level};
    return std::ranges::any_of(all, [&](std::string_view name) { return !name.empty() && settings.get(name); });
  });
}

int named_address(const Port& port, const Environment& job, const LibrarySettings& files) {
  if (!traits_of(port.fabric).has_gid_kinds || port.gids.empty()) return port.address;
  const std::vector<const Gid*> addresses = addresses_of(port, best_gid(port)->kind);
  for (const PathVariables& names : all_paths) {
    const auto named = std::ranges::find(addresses, gid_on(address_part({job, files}, names), port));
    if (named != addresses.end()) return static_cast<int>(named - addresses.begin());
  }
  return port.address;
}

}  // namespace fabric_check
