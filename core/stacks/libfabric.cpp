// The devices and interfaces of libfabric's providers. MPICH has no variables of its own for them.
#include <fnmatch.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/provider_filter.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

bool job_names_provider(const Correction& job, std::string_view provider) {
  return contains(parse_provider_filter(job.text("FI_PROVIDER")).named(), provider) ||
         contains(parse_provider_filter(job.text("I_MPI_OFI_PROVIDER")).named(), provider);
}

// The alternatives of "@(a|b)", or the pattern itself. Other extended patterns can take exponential time to match.
std::optional<std::vector<std::string_view>> plain_patterns(std::string_view pattern) {
  constexpr std::size_t longest = 4096;
  if (pattern.size() > longest) return std::nullopt;
  const bool grouped = (pattern.starts_with("@(") || pattern.starts_with("+(")) && pattern.ends_with(')');
  if (grouped) pattern = pattern.substr(2, pattern.size() - 3);
  if (pattern.find('(') != std::string_view::npos) return std::nullopt;
  return grouped ? split(pattern, '|') : std::vector{pattern};
}

void correct_psm3(Correction& job) {
  const std::string given = job.text("PSM3_NIC");
  const bool takes_any = given.empty() || lower_case(given) == "any";
  const auto patterns = plain_patterns(takes_any ? std::string_view{"*"} : std::string_view{given});
  // The order of unit numbers is PSM3's own.
  if (!patterns || parse_integer<int>(given)) return correct_pkey(job, {.name = "PSM3_PKEY"}, job.good_ports());
  const auto matches = [&](const std::string& name) {
    return std::any_of(patterns->begin(), patterns->end(), [&](std::string_view pattern) {
      return fnmatch(std::string{pattern}.c_str(), name.c_str(), 0) == 0;
    });
  };
  const auto& interfaces = job.inventory().interfaces;
  const Narrowing ports =
      job.narrow({.library = "PSM3",
                  .variable = "PSM3_NIC",
                  .sees =
                      [&](const Port& port) {
                        return traits_of(port.fabric).carries_verbs_jobs && &port == job.find_port(port.device);
                      },
                  .selects = [&](const Port& port) { return matches(port.device); },
                  .names = [&](const Port& port) { return contains(*patterns, port.device); },
                  // PSM3 also runs over sockets, and then the value names a network interface.
                  .may_be_none = std::any_of(interfaces.begin(), interfaces.end(),
                                             [&](const Interface& one) { return matches(one.name); })});
  const std::vector<std::string> devices = devices_of(ports.after);
  if (ports.objection && !devices.empty())
    job.set("PSM3_NIC", devices.size() == 1 ? devices.front() : "@(" + join(devices, "|") + ")", *ports.objection);
  correct_pkey(job, {.name = "PSM3_PKEY"}, ports.after);
  correct_path(job, psm3_path, ports.after);
}

// For a provider that sees only the devices of its own fabric, and takes a list of exact names.
void correct_device_list(Correction& job, std::string_view name) {
  const std::string given{job.get(name).value_or("all")};
  const std::vector<std::string_view> listed = split(given, ',');
  const Fabric fabric = job.selection().fabric;
  const auto names = [&](const Port& port) { return contains(listed, port.device); };
  const Narrowing ports = job.narrow({.library = "libfabric's " + std::string{name_of(fabric)},
                                      .variable = name,
                                      .sees = [&](const Port& port) { return port.fabric == fabric; },
                                      .selects = [&](const Port& port) { return given == "all" || names(port); },
                                      .names = names});
  if (ports.objection && !devices_of(ports.after).empty())
    job.set(name, join(devices_of(ports.after), ","), *ports.objection);
}

void correct_socket_providers(Correction& job) {
  // Older releases take the name as a prefix.
  const auto judge = [&](std::string_view value) {
    const Objection exactly = job.against_interface(value);
    const Objection as_prefix =
        job.against_interfaces([&](const Interface& interface) { return interface.name.starts_with(value); });
    return as_prefix ? exactly : Objection{};
  };
  for (const char* name : {"FI_TCP_IFACE", "FI_SOCKETS_IFACE"}) {
    job.apply({.name = name, .if_unset = job.against_any_interface(), .if_set = judge, .value = job.interface()});
  }
}

void advise_on_providers(Correction& job) {
  for (const char* name : {"FI_PROVIDER", "I_MPI_OFI_PROVIDER"}) {
    const std::vector<std::string> named = parse_provider_filter(job.text(name)).named();
    const auto stays_off = [](const std::string& provider) {
      return is_socket_provider(provider) || is_node_local_provider(provider);
    };
    if (std::any_of(named.begin(), named.end(), is_socket_provider) &&
        std::all_of(named.begin(), named.end(), stays_off))
      return job.advise(name, "libfabric");
  }
}

}  // namespace

void correct_libfabric(Correction& job) {
  if (job.on_verbs()) {
    const PortList ports = correct_verbs_provider(job, {"verbs", "FI_VERBS_IFACE", "FI_VERBS_DEVICE_NAME"});
    // Connected endpoints get their GID from RDMA-CM, but a bad index still hides the device.
    correct_gid_index(job, {.name = "FI_VERBS_GID_IDX", .strict = true, .only_if_set = true}, ports);
    correct_path(job, verbs_path, ports);
    correct_psm3(job);
  }
  if (const char* devices = traits_of(job.selection().fabric).device_variable) correct_device_list(job, devices);
  if (const Objection objection = job.against_rdma(); objection && job_names_provider(job, "psm3"))
    job.set("PSM3_HAL", "sockets", *objection);
  correct_socket_providers(job);
  advise_on_providers(job);
}

}  // namespace fabric_check
