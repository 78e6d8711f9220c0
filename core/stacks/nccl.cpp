// NCCL and RCCL, and PyTorch's Gloo, which usually runs beside them.
#include <algorithm>
#include <bit>

#include "core/base/text.hpp"
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

constexpr const char* nccl_name = "NCCL and RCCL";

// "[^][=]name[:port[:rail[:plane]]],...": names are prefixes without "=", and an empty list matches all.
class NcclList {
 public:
  explicit NcclList(std::string_view text) {
    excludes_ = text.starts_with('^');
    if (excludes_) text.remove_prefix(1);
    exact_ = text.starts_with('=');
    if (exact_) text.remove_prefix(1);
    for (const std::string_view entry : split(text, ',')) {
      if (!entry.starts_with(':') && entries_.size() < max_entries) entries_.emplace_back(entry);
    }
  }

  [[nodiscard]] bool excludes() const { return excludes_; }
  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }
  static std::string_view name_in(std::string_view entry) { return entry.substr(0, entry.find(':')); }

  // With the colon before them.
  static std::string rail_and_plane_in(std::string_view entry) {
    const std::size_t port = entry.find(':');
    const std::size_t rail = port == std::string_view::npos ? port : entry.find(':', port + 1);
    const std::string_view tail = entry.substr(std::min(rail, entry.size()));
    return std::string{tail.substr(0, tail.find_first_not_of(":-0123456789"))};
  }

  [[nodiscard]] bool matches(std::string_view entry, std::string_view name, std::optional<int> port = {}) const {
    const std::string_view wanted = name_in(entry);
    const auto number = parse_integer<int>(name_in(entry.substr(std::min(wanted.size() + 1, entry.size()))));
    return (exact_ ? name == wanted : name.starts_with(wanted)) && (!port || !number || number == port || number == -1);
  }

  [[nodiscard]] bool selects(std::string_view name, std::optional<int> port = {}) const {
    const auto takes = [&](const std::string& entry) { return matches(entry, name, port); };
    return (entries_.empty() || std::any_of(entries_.begin(), entries_.end(), takes)) != excludes_;
  }

  [[nodiscard]] bool names(const Port& port) const {
    const auto is_its_own = [&](const std::string& entry) {
      return name_in(entry) == port.device && matches(entry, port.device, port.number);
    };
    return !excludes_ && std::any_of(entries_.begin(), entries_.end(), is_its_own);
  }

 private:
  static constexpr std::size_t max_entries = 32;
  bool excludes_ = false;
  bool exact_ = false;
  std::vector<std::string> entries_;
};

std::string exactly(const std::vector<std::string>& list) { return list.empty() ? "" : "=" + join(list, ","); }

// It goes by the link layer.
bool nccl_sees(const Port& port) { return traits_of(port.fabric).finds_peers != FindsPeers::by_device; }

// The variable that keeps it on sockets, if any.
const char* nccl_switch(const Correction& job) {
  if (parse_integer<int>(trim(job.text("NCCL_IB_DISABLE"))).value_or(0) != 0) return "NCCL_IB_DISABLE";
  return lower_case(job.text("NCCL_NET")) == "socket" ? "NCCL_NET" : nullptr;
}

std::vector<ListEntry> entries_of(const NcclList& list, const PortList& selected) {
  std::vector<ListEntry> entries;
  for (const std::string& text : list.excludes() ? std::vector<std::string>{} : list.entries()) {
    const PortList ports =
        ports_where(selected, [&](const Port& port) { return list.matches(text, port.device, port.number); });
    const bool exact = !any_port(ports, [&](const Port& port) { return port.device != NcclList::name_in(text); });
    entries.push_back({text, ports, exact, NcclList::rail_and_plane_in(text)});
  }
  return entries;
}

bool has_no_plugin(const Correction& job) { return lower_case(job.text("NCCL_NET_PLUGIN")) == "none"; }

void move_nccl_to_tcp(Correction& job, const Reason& reason, const PortList& selected) {
  if (!selected.empty() || job.selection().asked) job.set("NCCL_IB_DISABLE", "1", reason);
  const std::string net = lower_case(job.text("NCCL_NET"));
  // A plugin that is found unasked may ignore the other variable. One that the user has named may be for TCP.
  const bool may_find_plugin = job.selection().asked || any_port(job.active_ports(), std::not_fn(nccl_sees));
  if (net.empty() && !job.get("NCCL_NET_PLUGIN") && may_find_plugin) job.set("NCCL_NET", "Socket", reason);
  // HPC-X's verbs plugin has a switch of its own, which no other plugin reads.
  if (net.empty() && job.get("NCCL_NET_PLUGIN") && !has_no_plugin(job) && job.get("NCCL_IB_DISABLE") == "1")
    job.set("NCCL_IBEXT_DISABLE", "1", reason);
}

// NCCL tries only the network that is named, and aborts if that has no device. Its verbs networks are IB and IBext.
void correct_nccl_network(Correction& job) {
  if (!lower_case(job.text("NCCL_NET")).starts_with("ib")) return;
  if (job.on_tcp()) {
    job.set("NCCL_NET", "Socket", job.against_rdma().value_or(no_fabric_reason).text);
  } else if (!any_port(job.active_ports(), nccl_sees)) {
    if (!job.is_in_file("NCCL_NET")) return job.set("NCCL_NET", "", no_port_reason);
    job.warn(job.setting("NCCL_NET"), "selects no device, so NCCL will not start", "remove it");
  }
}

// "a,b;c,d": NCCL aborts if a group names a device that it has not opened.
void correct_merged_groups(Correction& job, const PortList& ports) {
  constexpr std::string_view name = "NCCL_NET_FORCE_MERGE";
  const std::string given = job.text(name);
  const auto is_open = [&](const std::string& entry) {
    return any_port(ports, [&](const Port& port) { return NcclList{entry}.names(port); });
  };
  std::vector<std::string> groups;
  bool lost_one = false;
  for (const std::string_view group : split(given, ';')) {
    std::vector<std::string> members = NcclList{group}.entries();
    if (std::erase_if(members, std::not_fn(is_open)) > 0) lost_one = true;
    if (!members.empty()) groups.push_back(printable(join(members, ","), given.size()));
  }
  if (!lost_one) return;
  // A group of one device merges nothing, and so outranks a file.
  if (groups.empty() && job.is_in_file(name)) groups = labels_of({ports.front()});
  job.set(name, join(groups, ";"), "a group names a device that NCCL will not open");
}

// By default NCCL pairs cards of different rails where that suits its rings, and then times out.
void keep_to_own_rail(Correction& job, const PortList& ports) {
  constexpr std::string_view name = "NCCL_CROSS_NIC";
  const Selection& selection = job.selection();
  const auto is_rail = [&](const Port& port) { return contains(job.good_ports(), &port); };
  if (!selection.rails_apart || ports_where(ports, is_rail).size() < 2 || trim(job.text(name)) == "0") return;
  Reason reason{"the rails do not reach each other", !selection.has_lost_rail && !job.get(name)};
  reason.tidying = true;
  job.set(name, "0", reason);
}

void correct_nccl_ports(Correction& job) {
  const char* off = nccl_switch(job);
  const NcclList list{job.text("NCCL_IB_HCA")};
  const PortUsage usage{
      .library = nccl_name,
      .variable = off != nullptr ? off : "NCCL_IB_HCA",
      .sees = nccl_sees,
      .selects = [&](const Port& port) { return off == nullptr && list.selects(port.device, port.number); },
      .names = [&](const Port& port) { return list.names(port); },
      .may_be_none = off != nullptr || list.excludes()};
  const Narrowing ports = job.narrow(usage);
  if (const Objection objection = job.against_rdma()) return move_nccl_to_tcp(job, *objection, ports.before);
  if (ports.after.empty()) return job.advise(usage.variable, "NCCL");

  const std::string value = exactly(exact_list(entries_of(list, ports.before), ports.after));
  if (ports.objection && !value.empty()) job.set("NCCL_IB_HCA", value, *ports.objection);
  correct_gid_index(job, {.name = "NCCL_IB_GID_INDEX", .automatic = "-1"}, ports.after);
  correct_gid_search(job, {"NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_FAMILY", "NCCL_IB_ADDR_RANGE"}, ports.after);
  correct_merged_groups(job, ports.after);
  correct_pkey(job, {.name = "NCCL_IB_PKEY", .spelling = PkeySpelling::table_index}, ports.after);
  correct_path(job, nccl_path, ports.after);
  keep_to_own_rail(job, ports.after);
}

// The libfabric plugin gives each GPU a group of EFA devices, and refuses to connect groups of different sizes. The
// plugin cuts a longer group to the forced size, and repeats a shorter group whose size divides the forced size. So a
// forced size of two always works.
void even_out_efa_groups(Correction& job) {
  constexpr std::string_view name = "OFI_NCCL_FORCE_NUM_RAILS";
  constexpr int gpus = 8;  // Of every machine that has more devices than GPUs, and those come in powers of two.
  const int left = static_cast<int>(job.good_ports().size());
  const int built = static_cast<int>(std::bit_ceil(job.good_ports().size()));
  const auto is_left_out = [&](const Port& port) { return port.fabric == Fabric::efa && !job.works(&port); };
  if (built <= gpus || left == built || (!job.selection().ports_left_out && !any_port(job.active_ports(), is_left_out)))
    return;
  const int size = std::max(2, built / gpus - (built - left));
  const int given = parse_integer<int>(job.text(name)).value_or(0);
  if (given < 1 || given > size) job.set(name, std::to_string(size), "each GPU must have as many EFA devices");
}

void correct_gloo(Correction& job) {
  constexpr std::string_view name = "GLOO_SOCKET_IFNAME";
  // PyTorch opens every interface of the list. With a value of one character or none, it goes by the host's name.
  const std::string list = job.text(name);
  if (list.size() <= 1) {
    Objection objection = job.against_any_interface();
    if (!objection && job.selection().names_mislead) objection = Reason{"a host name does not lead to its node", true};
    return job.apply({.name = name,
                      .if_unset = objection,
                      .if_set = [&](std::string_view /*value*/) { return objection; },
                      .value = job.interface()});
  }
  Objection objection;
  Reasoning reasoning{"Gloo", job.basis(name)};
  for (const std::string_view entry : split(list, ',')) {
    const Objection own = job.against_interface(entry);
    reasoning.before.push_back(printable(entry));
    if (!own && is_plain_name(entry)) reasoning.after.emplace_back(entry);
    if (own) reasoning.reason = objection.emplace(*own).text;
  }
  if (objection && reasoning.after.empty() && !job.interface().empty()) reasoning.after = {job.interface()};
  if (objection) job.set(name, join(reasoning.after, ","), *objection);
  job.reasoning.push_back(reasoning);
}

}  // namespace

void correct_nccl_interface(Correction& job, const std::string& library, std::string_view name) {
  const std::string given = job.text(name);
  const bool is_default = given.size() <= 1;
  const auto is_ipoib = [](const Interface& interface) { return interface.name.starts_with("ib"); };
  const Inventory& inventory = job.inventory();
  const bool has_ipoib =
      std::any_of(inventory.interfaces.begin(), inventory.interfaces.end(), is_ipoib) ||
      std::any_of(inventory.link_local_interfaces.begin(), inventory.link_local_interfaces.end(), is_ipoib);
  const NcclList list{!is_default ? given : has_ipoib ? "ib" : "^docker,lo,virbr"};
  if (list.selects("lo") && job.has_one_node()) return;

  Narrowing interfaces =
      job.narrow(InterfaceUsage{.library = library + ", to start up",
                                .variable = name,
                                .selects = [&](const Interface& interface) { return list.selects(interface.name); },
                                .is_default = is_default,
                                .takes_ipv6_link_local = true});
  // It takes the first that matches, and loopback comes first.
  if (list.selects("lo") && !interfaces.after.empty()) interfaces.objection = loopback_reason;
  if (interfaces.objection && (!is_default || !interfaces.after.empty()))
    job.set(name, exactly(names_in(interfaces.after)), *interfaces.objection);
}

void correct_nccl(Correction& job) {
  correct_nccl_network(job);
  if (job.on_tcp() || traits_of(job.selection().fabric).carries_gpu_verbs) {
    correct_nccl_ports(job);
  } else if (lower_case(job.text("NCCL_NET")) == "socket" && !job.on_verbs()) {
    job.advise("NCCL_NET", "NCCL");
  } else if (has_no_plugin(job) && !any_port(job.good_ports(), nccl_sees)) {
    job.advise("NCCL_NET_PLUGIN", "NCCL");
  }
  if (job.selection().fabric == Fabric::efa) even_out_efa_groups(job);
  correct_nccl_interface(job, nccl_name, "NCCL_SOCKET_IFNAME");
  correct_gloo(job);
}

}  // namespace fabric_check
