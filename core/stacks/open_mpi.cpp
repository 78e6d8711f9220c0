// Open MPI's own transports: openib up to version 4, and TCP. Each has an include and an exclude list, and turns itself
// off if both are set, from any source.
#include <algorithm>

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

struct McaLists {
  std::string_view include;
  std::string_view exclude;
};

constexpr McaLists openib_lists{"OMPI_MCA_btl_openib_if_include", "OMPI_MCA_btl_openib_if_exclude"};
constexpr McaLists tcp_lists{"OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude"};
constexpr McaLists start_up_lists{"OMPI_MCA_oob_tcp_if_include", "OMPI_MCA_oob_tcp_if_exclude"};
constexpr McaLists prte_lists{"PRTE_MCA_prte_if_include", "PRTE_MCA_prte_if_exclude"};

// The one of the two that is in force. With neither, it is the include list, and takes everything.
struct McaList {
  McaList(const Correction& job, const McaLists& lists)
      : excludes(!job.text(lists.exclude).empty()), name(excludes ? lists.exclude : lists.include) {
    const std::string value = job.text(name);
    for (const std::string_view entry : split(value, ',')) entries.emplace_back(entry);
    // Beside a list that we cannot see, or beside both, any value could only do harm.
    may_change = (!excludes || job.text(lists.include).empty()) &&
                 (!entries.empty() || (job.is_known(lists.include) && job.is_known(lists.exclude)));
  }

  [[nodiscard]] bool lists(const auto& matches) const { return std::any_of(entries.begin(), entries.end(), matches); }
  [[nodiscard]] bool selects(const auto& matches) const { return entries.empty() || lists(matches) != excludes; }

  // The entries that can be written again, and more.
  [[nodiscard]] std::string with(const std::vector<std::string>& more) const {
    std::vector<std::string> all = entries;
    std::erase_if(all, [](const std::string& entry) { return printable(entry) != entry; });
    all.insert(all.end(), more.begin(), more.end());
    return join(all, ",");
  }

  bool excludes;
  std::string_view name;
  std::vector<std::string> entries;
  bool may_change = false;
};

auto naming(const Port& port) {
  return [&port](const std::string& entry) { return entry == port.device || entry == port.label(); };
}

auto naming(const Interface& interface) {
  return [&interface](const std::string& entry) {
    const auto inside = [&](const std::string& address) { return in_network(address, entry); };
    return entry == interface.name || std::any_of(interface.addresses.begin(), interface.addresses.end(), inside);
  };
}

// Slurm's gres/nic sets the list for every job, and calls every device mlx4_N. That is no mistake of the user's.
bool is_slurms_guess(const Correction& job, const McaList& list) {
  const bool from_slurm = job.get("SLURM_STEP_NICS") || job.get("SLURM_JOB_NICS");
  return from_slurm && !list.excludes &&
         !any_port(job.good_ports(), [&](const Port& port) { return list.lists(naming(port)); });
}

void correct_openib(Correction& job) {
  McaList list{job, openib_lists};
  if (!list.may_change || job.get("OMPI_MCA_btl_openib_ipaddr_include") ||
      job.get("OMPI_MCA_btl_openib_ipaddr_exclude"))
    return;
  if (is_slurms_guess(job, list)) list.entries.clear();
  const Narrowing ports =
      job.narrow({.library = "Open MPI's openib",
                  .variable = list.name,
                  .sees = [](const Port& port) { return traits_of(port.fabric).carries_verbs_jobs; },
                  .selects = [&](const Port& port) { return list.selects(naming(port)); },
                  .names = [&](const Port& port) { return !list.excludes && list.lists(naming(port)); },
                  .may_be_none = list.excludes || job.on_tcp()});
  if (!ports.objection) return;

  const PortList dropped = ports_where(ports.before, [&](const Port& port) { return !contains(ports.after, &port); });
  if (job.on_tcp() && !list.excludes) {
    // A name that no device has is the only way to outrank a file's list.
    job.set(list.name, job.is_in_file(list.name) ? "none" : "", *ports.objection);
    if (!job.get(list.name)) job.set(openib_lists.exclude, join(labels_of(job.active_ports()), ","), *ports.objection);
  } else if (list.excludes) {
    std::erase_if(list.entries, [&](const std::string& entry) {
      return any_port(ports.after, [&](const Port& port) { return naming(port)(entry); });
    });
    const PortList unwanted = ports_where(job.active_ports(), [&](const Port& port) {
      return !contains(ports.after, &port) && !list.lists(naming(port));
    });
    if (!dropped.empty()) job.set(list.name, list.with(labels_of(unwanted)), *ports.objection);
  } else if (!labels_of(ports.after).empty()) {
    std::vector<ListEntry> entries;
    for (const std::string& entry : list.entries)
      entries.push_back(
          {entry, ports_where(ports.before, [&](const Port& port) { return naming(port)(entry); }), true});
    job.set(list.name, join(exact_list(entries, ports.after), ","), *ports.objection);
  }
}

// mpirun copies its own value to every node, where a subnet is more likely to hold than a name.
std::string subnet_or_name(const Interface& interface, const InterfaceList& unwanted) {
  const std::string subnet = interface.addresses.empty() ? "" : network_of(interface.addresses.front());
  const bool is_shared =
      std::any_of(unwanted.begin(), unwanted.end(), [&](const Interface* other) { return naming(*other)(subnet); });
  return subnet.empty() || subnet.find(':') != std::string::npos || subnet.ends_with("/32") || is_shared
             ? interface.name
             : subnet;
}

std::vector<std::string> included(const McaList& list, const InterfaceList& wanted, const InterfaceList& unwanted) {
  std::vector<std::string> entries;
  for (const Interface* interface : wanted) {
    const auto is_its_own = [&](const std::string& entry) {
      return naming(*interface)(entry) && std::none_of(unwanted.begin(), unwanted.end(),
                                                       [&](const Interface* other) { return naming(*other)(entry); });
    };
    const auto written = std::find_if(list.entries.begin(), list.entries.end(), is_its_own);
    const std::string entry = written != list.entries.end() ? *written : subnet_or_name(*interface, unwanted);
    if (is_plain_name(interface->name) && printable(entry) == entry && !contains(entries, entry))
      entries.push_back(entry);
  }
  return entries;
}

// It tries every interface that it is allowed, and hangs on one whose address the peer has too.
void correct_interfaces(Correction& job, const char* library, const McaLists& lists, bool only_if_set) {
  McaList list{job, lists};
  const Interface loopback{.name = "lo", .addresses = {"127.0.0.1/8"}};
  if (!list.may_change || (only_if_set && list.entries.empty()) ||
      (!list.excludes && list.lists(naming(loopback)) && job.has_one_node()))
    return;
  const Narrowing interfaces =
      job.narrow(InterfaceUsage{.library = library,
                                .variable = list.name,
                                .selects = [&](const Interface& one) { return list.selects(naming(one)); },
                                .is_default = list.entries.empty()});
  if (!interfaces.objection || interfaces.after.empty()) return;
  // mpirun's command line may have the other list, so a job that need not use TCP is not given one unless it has a
  // fault.
  if (list.entries.empty() && interfaces.objection->routine && !job.on_tcp()) {
    job.reasoning.back().after = job.reasoning.back().before;
    return;
  }
  InterfaceList unwanted;
  for (const Interface& one : job.inventory().interfaces) {
    if (!contains(interfaces.after, &one)) unwanted.push_back(&one);
  }
  for (const Interface* one : interfaces.before) {
    if (!contains(interfaces.after, one) && !contains(unwanted, one)) unwanted.push_back(one);
  }
  if (!list.excludes)
    return job.set(list.name, join(included(list, interfaces.after, unwanted), ","), *interfaces.objection);
  std::erase_if(list.entries, [&](const std::string& entry) {
    return std::any_of(interfaces.after.begin(), interfaces.after.end(),
                       [&](const Interface* one) { return naming(*one)(entry); });
  });
  std::erase_if(unwanted, [&](const Interface* one) { return list.lists(naming(*one)); });
  std::vector<std::string> more = names_in(unwanted);
  if (!list.lists(naming(loopback))) more.push_back(loopback.name);
  job.set(list.name, list.with(more), *interfaces.objection);
}

void keep_open_mpi_on_tcp(Correction& job) {
  const Reason reason = job.against_rdma().value_or(no_fabric_reason).text;
  const std::string btl = job.text("OMPI_MCA_btl");
  std::vector<std::string> components;
  for (const std::string_view name : split(btl, ',')) components.emplace_back(name);
  if (!btl.starts_with('^') && contains(components, "openib") && !contains(components, "tcp")) {
    std::replace(components.begin(), components.end(), std::string{"openib"}, std::string{"tcp"});
    job.set("OMPI_MCA_btl", printable(btl) == btl ? join(components, ",") : "^openib", reason);
  }
  if (rules_out_tcp(btl) && job.get("OMPI_MCA_pml").value_or("ob1") == "ob1") {
    components.front().erase(0, 1);
    std::erase(components, "tcp");
    const bool can_be_kept = !components.empty() && printable(btl) == btl;
    job.set("OMPI_MCA_btl", can_be_kept ? "^" + join(components, ",") : "^openib", reason);
  }
  // By default this layer declines any transport but Mellanox's, and a job that forces it then aborts.
  if (job.get("OMPI_MCA_pml") != "ucx") return;
  if (!job.get("OMPI_MCA_pml_ucx_tls") && !job.get("OMPI_MCA_opal_common_ucx_tls"))
    job.set("OMPI_MCA_pml_ucx_tls", "any", reason);
  if (!job.get("OMPI_MCA_pml_ucx_devices") && !job.get("OMPI_MCA_opal_common_ucx_devices"))
    job.set("OMPI_MCA_pml_ucx_devices", "any", reason);
}

void advise_on_components(Correction& job) {
  const std::string btl = job.text("OMPI_MCA_btl");
  const std::vector<std::string_view> components = split(btl, ',');
  const auto has = [&](const char* name) { return contains(components, name); };
  if (job.get("OMPI_MCA_pml") == "ob1" && !btl.starts_with('^') && has("tcp") && !has("openib") && !has("uct") &&
      !has("ofi"))
    job.advise("OMPI_MCA_btl", "Open MPI");
}

}  // namespace

void correct_open_mpi(Correction& job) {
  if (job.on_verbs() || job.on_tcp()) correct_openib(job);
  if (job.on_tcp()) keep_open_mpi_on_tcp(job);
  correct_interfaces(job, "Open MPI, over TCP", tcp_lists, false);
  correct_interfaces(job, "Open MPI 4, to start up", start_up_lists, true);
  correct_interfaces(job, "Open MPI 5, to start up", prte_lists, true);
  advise_on_components(job);
}

}  // namespace fabric_check
