#include "core/observe/locality.hpp"

#include <hwloc.h>

#include <cstdlib>
#include <optional>

#include "core/model/text.hpp"
#include "core/system/fd.hpp"
#include "core/system/files.hpp"

namespace fabric_check {
namespace {

using CpuSet = Owned<hwloc_bitmap_s, hwloc_bitmap_free>;
using Topology = Owned<hwloc_topology, hwloc_topology_destroy>;

constexpr unsigned max_cpus = 65536;
constexpr std::size_t max_cpu_list_bytes = 65536;

// Empty for bad text. hwloc's own parser would allocate for any number that it is given.
CpuSet parse_cpu_set(std::string_view list) {
  CpuSet cpus{hwloc_bitmap_alloc()};
  for (const std::string_view range : split(trim(list), ',')) {
    const std::size_t dash = range.find('-');
    const auto first = parse_integer<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_integer<unsigned>(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= max_cpus) return CpuSet{hwloc_bitmap_alloc()};
    hwloc_bitmap_set_range(cpus.get(), *first, static_cast<int>(*last));
  }
  return cpus;
}

std::string cpu_list_of(const CpuSet& cpus) {
  std::string list(static_cast<std::size_t>(hwloc_bitmap_list_snprintf(nullptr, 0, cpus.get())), '\0');
  hwloc_bitmap_list_snprintf(list.data(), list.size() + 1, cpus.get());
  return list;
}

// hwloc takes some settings only from the environment. An absent value unsets the variable.
class HwlocSetting {
 public:
  HwlocSetting(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    put(value);
  }
  HwlocSetting(const HwlocSetting&) = delete;
  HwlocSetting& operator=(const HwlocSetting&) = delete;
  ~HwlocSetting() { put(old_); }

 private:
  void put(const std::optional<std::string>& value) const {
    value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> old_;
};

// Packages only: plugins, I/O discovery and rebinding to each CPU would cost ten times as much.
Topology load_packages(const std::string& root) {
  const HwlocSetting no_plugins{"HWLOC_PLUGINS_PATH", ""};
  const HwlocSetting only_sysfs{"HWLOC_COMPONENTS", "linux,stop"};
  const HwlocSetting quiet{"HWLOC_HIDE_ERRORS", "2"};
  const HwlocSetting tree{"HWLOC_FSROOT", root.empty() ? std::nullopt : std::optional{root}};
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) return nullptr;
  Topology topology{handle};
  hwloc_topology_set_all_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(handle, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  return hwloc_topology_load(handle) == 0 ? std::move(topology) : nullptr;
}

// A package may hold several NUMA nodes, and crossing between them costs little.
void add_spare_cpus_of_package(const Topology& topology, const CpuSet& claimed, const CpuSet& cpus) {
  const CpuSet spare{hwloc_bitmap_alloc()};
  for (hwloc_obj_t package = nullptr;
       (package = hwloc_get_next_obj_by_type(topology.get(), HWLOC_OBJ_PACKAGE, package)) != nullptr;) {
    if (hwloc_bitmap_intersects(package->cpuset, cpus.get()) == 0) continue;
    hwloc_bitmap_andnot(spare.get(), package->cpuset, claimed.get());
    hwloc_bitmap_or(cpus.get(), cpus.get(), spare.get());
  }
}

}  // namespace

std::map<std::string, std::string> cpus_near_ports(const std::string& root, const std::vector<Port>& ports) {
  std::vector<CpuSet> near;
  const CpuSet claimed{hwloc_bitmap_alloc()};
  for (const Port& port : ports) {
    near.push_back(parse_cpu_set(port.local_cpus));
    if (hwloc_bitmap_iszero(near.back().get()) != 0) return {};
    hwloc_bitmap_or(claimed.get(), claimed.get(), near.back().get());
  }
  const CpuSet online =
      parse_cpu_set(read_file(root + "/sys/devices/system/cpu/online", max_cpu_list_bytes).value_or(""));
  const auto all_near = [&] {
    return std::all_of(near.begin(), near.end(),
                       [&](const CpuSet& cpus) { return hwloc_bitmap_isincluded(online.get(), cpus.get()) != 0; });
  };
  if (all_near()) return {};

  if (hwloc_bitmap_isincluded(online.get(), claimed.get()) == 0) {
    const Topology topology = load_packages(root);
    if (!topology) return {};
    for (const CpuSet& cpus : near) add_spare_cpus_of_package(topology, claimed, cpus);
    if (all_near()) return {};
  }
  std::map<std::string, std::string> lists;
  for (std::size_t i = 0; i < ports.size(); ++i) lists[ports[i].label()] = cpu_list_of(near[i]);
  return lists;
}

}  // namespace fabric_check
