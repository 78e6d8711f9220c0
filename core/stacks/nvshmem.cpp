// NVSHMEM, which DeepEP runs on. It reads none of NCCL's variables, and opens every Active port that it is allowed.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view hca_list = "NVSHMEM_HCA_LIST";
constexpr std::string_view hca_mapping = "NVSHMEM_HCA_PE_MAPPING";

// "name[:port[:count]]", with an exact name.
bool nvshmem_names(std::string_view entry, const Port& port) {
  const std::vector<std::string_view> fields = split(entry, ':');
  return !fields.empty() && fields[0] == port.device &&
         (fields.size() == 1 || parse_integer<int>(fields[1]) == port.number);
}

bool nvshmem_sees(const Port& port) { return traits_of(port.fabric).carries_gpu_verbs; }

// A mapping gives each of a node's processes a port in turn, so none of its entries may go.
std::string remapped(const std::vector<ListEntry>& entries, const PortList& ports) {
  const std::vector<std::string> spare = labels_of(ports);
  std::vector<std::string> mapping;
  for (const ListEntry& entry : entries) {
    const bool works = !entry.ports.empty() &&
                       !any_port(entry.ports, [&](const Port& port) { return !contains(ports, &port); }) &&
                       printable(entry.text) == entry.text;
    const std::vector<std::string_view> fields = split(entry.text, ':');
    const int count = fields.size() > 2 ? parse_integer<int>(fields[2]).value_or(1) : 1;
    if (!spare.empty())
      mapping.push_back(works ? entry.text : spare[mapping.size() % spare.size()] + ":" + std::to_string(count));
  }
  return join(mapping, ",");
}

// Its two transports for mlx5 cards know those by a part of their names, which a site may have changed.
void correct_hca_prefix(Correction& job, const PortList& ports) {
  constexpr std::string_view name = "NVSHMEM_HCA_PREFIX";
  const std::string on_gpu = lower_case(job.text("NVSHMEM_IB_ENABLE_IBGDA"));
  const bool goes_by_name = !contains(std::array{"", "0", "n", "no", "f", "false"}, on_gpu) ||
                            lower_case(job.text("NVSHMEM_REMOTE_TRANSPORT")) == "ibdevx";
  const std::vector<std::string> devices =
      devices_of(ports_where(ports, [](const Port& port) { return port.driver == "mlx5_core"; }));
  const std::string part{job.get(name).value_or("mlx5")};
  // Later releases take a regular expression.
  const bool is_pattern = !part.empty() && !is_plain_name(part);
  const auto is_found = [&](const std::string& device) { return device.find(part) != std::string::npos; };
  if (!goes_by_name || devices.empty() || is_pattern || std::ranges::any_of(devices, is_found)) return;
  std::string shared = devices.front();
  for (const std::string& device : devices) shared.erase(std::ranges::mismatch(shared, device).in1, shared.end());
  if (!shared.empty()) return job.set(name, shared, "NVSHMEM would know none of the cards by its name");
  job.warn(std::string{name} + "=" + part, "matches no card of the fabric, so NVSHMEM will skip them all",
           "give the cards names that have a part in common");
}

void correct_nvshmem_ports(Correction& job) {
  // A list would override the mapping.
  const bool has_mapping = job.text(hca_mapping).find_first_not_of(",^") != std::string::npos;
  const std::string_view name = job.text(hca_list).empty() && has_mapping ? hca_mapping : hca_list;
  const std::string given = job.text(name);
  const bool excludes = name == hca_list && (given.empty() || given.starts_with('^'));
  std::vector<ListEntry> entries;
  for (const std::string_view text : split(after_prefix(given, "^").value_or(given), ',')) {
    entries.push_back({std::string{text},
                       ports_where(job.active_ports(), [&](const Port& port) { return nvshmem_names(text, port); }),
                       true});
  }
  const auto is_listed = [&](const Port& port) {
    return std::any_of(entries.begin(), entries.end(),
                       [&](const ListEntry& entry) { return nvshmem_names(entry.text, port); });
  };
  const Narrowing ports = job.narrow({.library = "NVSHMEM",
                                      .variable = name,
                                      .sees = nvshmem_sees,
                                      .selects = [&](const Port& port) { return is_listed(port) != excludes; },
                                      .names = [&](const Port& port) { return !excludes && is_listed(port); },
                                      .may_be_none = excludes});

  const bool is_healthy = ports.objection && (ports.objection->routine || ports.objection == pinned_reason) &&
                          !any_port(ports.before, [&](const Port& port) { return job.is_ignored(port); });
  if (is_healthy && given.empty()) {
    // A healthy job's script may set a mapping later, which replaces ours but would lose to a list.
    std::vector<std::string> mapping = labels_of(ports.after);
    for (std::string& entry : mapping) entry += ":1";
    if (!mapping.empty()) job.set(hca_mapping, join(mapping, ","), *ports.objection);
  } else if (ports.objection && !labels_of(ports.after).empty()) {
    // A list of ports to use needs NVSHMEM_ENABLE_NIC_PE_MAPPING, and an exclusion does not.
    const PortList unwanted = ports_where(
        job.active_ports(), [&](const Port& port) { return nvshmem_sees(port) && !contains(ports.after, &port); });
    const std::vector<std::string> list = exact_list(entries, excludes ? unwanted : ports.after);
    job.set(
        name,
        name == hca_mapping ? remapped(entries, ports.after) : (excludes && !list.empty() ? "^" : "") + join(list, ","),
        *ports.objection);
  }
  correct_gid_index(job, {.name = "NVSHMEM_IB_GID_INDEX", .automatic = "-1"}, ports.after);
  correct_gid_search(job, {"NVSHMEM_IB_GID_INDEX", "NVSHMEM_IB_ADDR_FAMILY", "NVSHMEM_IB_ADDR_RANGE"}, ports.after);
  correct_path(job, nvshmem_path, ports.after);
  correct_hca_prefix(job, ports.after);
}

}  // namespace

void correct_nvshmem(Correction& job) {
  if (traits_of(job.selection().fabric).carries_gpu_verbs) correct_nvshmem_ports(job);
  // It has no transport for TCP.
  if (!job.on_tcp()) correct_nccl_interface(job, "NVSHMEM", "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME");
}

}  // namespace fabric_check
