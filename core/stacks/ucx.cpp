// UCX, which Open MPI, MPICH, MVAPICH and Intel's mlx provider run on. It uses every Active port and interface that it
// is allowed.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/stacks.hpp"
#include "core/stacks/ucx_devices.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view ucx_devices = "UCX_NET_DEVICES";
constexpr std::string_view ucx_transports = "UCX_TLS";

struct UcxTransports {
  explicit UcxTransports(const std::string& value) : excludes(value.starts_with('^')) {
    for (const std::string_view name : split(after_prefix(value, "^").value_or(value), ',')) names.emplace_back(name);
  }

  [[nodiscard]] bool takes_all() const { return !excludes && contains(names, "all"); }
  [[nodiscard]] bool allow_tcp() const { return takes_all() || contains(names, "tcp") != excludes; }
  // Connected transports are set up over datagrams, so only ruling out all of them is sure to stop RDMA.
  [[nodiscard]] bool allow_rdma() const {
    const auto is_rdma = [](const std::string& name) {
      return contains(std::array{"ib", "rc", "ud", "dc", "srd"}, name.substr(0, name.find_first_of("_:")));
    };
    return takes_all() || (excludes ? !contains(names, "ib") : std::any_of(names.begin(), names.end(), is_rdma));
  }

  bool excludes;
  std::vector<std::string> names;
};

bool ucx_sees(const Port& port) {
  const FabricTraits& traits = traits_of(port.fabric);
  return traits.probed_by == ProbedBy::verbs &&
         !(traits.has_gid_kinds && port.gids.empty() && !port.device_file.empty());
}

void allow_tcp(Correction& job, UcxTransports transports, const Reason& reason) {
  if (transports.excludes) {
    std::erase(transports.names, "tcp");
  } else {
    transports.names.emplace_back("tcp");
  }
  const std::string value =
      transports.names.empty() ? "all" : (transports.excludes ? "^" : "") + join(transports.names, ",");
  job.set(ucx_transports, printable(value) == value ? value : "all", reason);
}

// We cannot tell the job's release, so the reasoning shows an older one's reading where that differs.
void explain_older_releases(Correction& job, PortUsage usage, const std::string& given,
                            const Narrowing<PortList>& ports, bool is_rewritten) {
  const UcxDevices older{given, UcxRelease::before_1_21};
  const PortList before =
      ports_where(job.active_ports(), [&](const Port& port) { return ucx_sees(port) && older.selects(port); });
  if (before == ports.before) return;
  usage.library = "UCX before 1.21";
  job.explain(usage, {before, is_rewritten ? ports.after : before, ports.objection});
}

// Gives the ports that it will use.
PortList correct_ucx_devices(Correction& job, const UcxTransports& transports) {
  const std::string given{job.get(ucx_devices).value_or("all")};
  const UcxDevices devices{given, UcxRelease::latest};
  const Inventory& inventory = job.inventory();
  const auto is_selected = [&](const Interface& one) { return devices.selects(one); };
  const bool names_an_interface =
      std::ranges::any_of(inventory.interfaces, is_selected) ||
      (!devices.excludes() && std::ranges::any_of(inventory.link_local_interfaces, is_selected));
  const auto is_like_an_interface = [](const std::string& name) { return is_plain_name(name); };
  const bool may_name_one = names_an_interface || contains(devices.names(), "lo") ||
                            (inventory.interfaces.empty() &&
                             std::any_of(devices.names().begin(), devices.names().end(), is_like_an_interface));
  const bool names_a_port = std::any_of(inventory.ports.begin(), inventory.ports.end(),
                                        [&](const Port& port) { return devices.lists(port); });

  const PortUsage usage{
      .library = "UCX",
      .variable = transports.allow_rdma() ? ucx_devices : ucx_transports,
      .sees = ucx_sees,
      .selects = [&](const Port& port) { return transports.allow_rdma() && devices.selects(port); },
      .names = [&](const Port& port) { return !devices.excludes() && devices.lists(port); },
      // A list of interfaces is a choice of TCP, unless it also names a port that is down.
      .may_be_none = !transports.allow_rdma() || devices.excludes() || (may_name_one && !names_a_port)};
  const Narrowing ports = job.narrow(usage);

  const bool needs_tcp = ports.after.empty();
  Narrowing<InterfaceList> interfaces;
  const bool loopback_serves = contains(devices.names(), "lo") && job.has_one_node();
  if (transports.allow_tcp() && (names_an_interface || (needs_tcp && !loopback_serves))) {
    interfaces =
        job.narrow(InterfaceUsage{.library = "UCX, over TCP",
                                  .variable = ucx_devices,
                                  .selects = [&](const Interface& one) { return one.carrier && devices.selects(one); },
                                  .is_default = devices.takes_all()});
  }
  const bool ports_go_first =
      ports.objection && (!interfaces.objection || interfaces.objection->routine || !ports.objection->routine);
  const Objection objection = ports_go_first ? ports.objection : interfaces.objection;

  std::vector<std::string> list =
      labels_of(ports_where(ports.after, [&](const Port& port) { return job.works(&port); }));
  // Interfaces alone would move an RDMA job to TCP.
  const bool can_be_said = objection && (needs_tcp || !list.empty());
  for (std::string& name : names_in(interfaces.after)) list.push_back(std::move(name));
  // A value that selected nothing at all tells of no wish to do without TCP.
  if (can_be_said && ports.before.empty() && !needs_tcp && !names_an_interface && !job.interface().empty())
    list.push_back(job.interface());
  if (transports.allow_rdma()) explain_older_releases(job, usage, given, ports, can_be_said && !list.empty());
  if (can_be_said && !list.empty()) {
    job.set(ucx_devices, join(list, ","), *objection);
    const auto is_bridge = [](const Interface* one) { return one->bridge; };
    if (needs_tcp && std::all_of(interfaces.after.begin(), interfaces.after.end(), is_bridge) &&
        job.get(ucx_devices) == join(list, ","))
      job.set("UCX_TCP_BRIDGE_ENABLE", "y", *objection);
  } else if (can_be_said && !ports.before.empty()) {
    // No interface is known that could be named.
    if (!devices.excludes()) job.set(ucx_devices, "all", *objection);
    job.set(ucx_transports, "^ib", *objection);
  }
  if (needs_tcp && any_port(job.good_ports(), ucx_sees) && job.on_verbs() && transports.allow_tcp())
    job.advise(usage.variable, "UCX");
  return ports.after;
}

}  // namespace

void correct_ucx(Correction& job) {
  const auto transports = [&] { return UcxTransports{std::string{job.get(ucx_transports).value_or("all")}}; };
  // A list of only shared memory is for one node.
  if (job.on_tcp() && transports().allow_rdma() && !transports().allow_tcp()) {
    allow_tcp(job, transports(), job.against_rdma().value_or(no_fabric_reason).text);
  }
  const PortList ports = correct_ucx_devices(job, transports());
  // UCX refuses an index beside a list of subnets.
  if (!job.get("UCX_IB_ROCE_SUBNETS"))
    correct_gid_index(job, {.name = "UCX_IB_GID_INDEX", .automatic = "auto", .strict = true}, ports);
  correct_pkey(job, {.name = "UCX_IB_PKEY", .spelling = PkeySpelling::hex_15_bits}, ports);
  correct_path(job, ucx_path, ports);
}

}  // namespace fabric_check
