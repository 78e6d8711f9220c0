#include "core/stacks/frame/addressing.hpp"

#include <fmt/format.h>

#include "core/base/network.hpp"
#include "core/base/text.hpp"
#include "core/stacks/frame/names.hpp"

namespace fabric_check {
namespace {

constexpr const char* gid_reason = "the nodes must use one kind of RoCE address";
constexpr const char* partition_reason = "the default partition does not join the job's nodes";
constexpr const char* no_partition_reason = "the old value selects no usable partition";

bool every_port(const PortList& ports, const PortTest& test) {
  return !any_port(ports, [&](const Port& port) { return !test(port); });
}

// A library may mix in ports that the job has no need of, and whose tables say nothing of the right index.
PortList without_extras(const Correction& job, const PortList& ports) {
  const PortList needed = ports_where(
      ports, [&](const Port& port) { return port.fabric == job.selection().fabric && !job.is_management(port); });
  return needed.empty() ? ports : needed;
}

// Whether a key or index names a partition that may work on some usable port. Limited members cannot talk to each
// other.
bool partition_may_work(const Correction& job, const PortList& ports, unsigned number, PkeySpelling spelling) {
  return any_port(ports, [&](const Port& port) {
    const PartitionKey* verified = partition_for(port, job.selection().pkey);
    for (const PartitionKey& entry : port.pkeys) {
      const bool named = spelling == PkeySpelling::table_index ? entry.index == static_cast<int>(number)
                                                               : &entry == find_partition(port, number);
      if (named)
        return &entry == verified || ((entry.value & full_member) != 0 && &entry != partition_for(port, std::nullopt));
    }
    return port.pkeys.empty();
  });
}

// The one that the job's ports were verified in, where a library would take another by itself.
std::optional<unsigned> partition_to_name(const Correction& job, const Port& port, PkeySpelling spelling) {
  const PartitionKey* verified = partition_for(port, job.selection().pkey);
  // UCX looks for a full member's key, and the others take slot 0.
  const bool is_default = spelling == PkeySpelling::hex_15_bits ? verified == partition_for(port, std::nullopt)
                                                                : verified == nullptr || verified->index == 0;
  return is_default ? std::nullopt : std::optional<unsigned>{verified->value};
}

// A slot holds the verified address under the other RoCE version once the table has shifted.
bool is_shifted(const Gid& gid, const Gid& verified) {
  return gid.kind == GidKind::roce_v1 && verified.kind >= GidKind::roce_v2_ipv6 && !gid.value.empty() &&
         gid.value == verified.value;
}

// An index that was meant for RoCE.
void correct_infiniband_gid(Correction& job, const GidVariable& variable, const PortList& ports) {
  const auto index = parse_integer<int>(trim(job.text(variable.name)));
  if (!index || *index <= 0 || has_gid_at(ports, *index)) return;
  // Only some releases of the others look at it there.
  job.set(variable.name, job.is_in_file(variable.name) ? "0" : "",
          {"InfiniBand has no GID at that index", !variable.strict});
}

}  // namespace

std::optional<unsigned> parse_c_integer(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_integer<unsigned>(text.substr(2), 16);
  return parse_integer<unsigned>(text, text.starts_with('0') ? 8 : 10);
}

const PartitionKey* find_partition(const Port& port, unsigned key) {
  const PartitionKey* entry = partition_for(port, static_cast<std::uint16_t>(key));
  return entry != nullptr && partition_of(entry->value) == partition_of(key) ? entry : nullptr;
}

std::string spell_pkey(const PortList& ports, unsigned key, PkeySpelling spelling) {
  if (spelling == PkeySpelling::c_integer) return fmt::format("{:#x}", key);
  if (spelling == PkeySpelling::hex_15_bits) return fmt::format("{:#x}", partition_of(key));
  const PartitionKey* first = find_partition(*ports.front(), key);
  const auto in_same_slot = [&](const Port& port) {
    const PartitionKey* entry = find_partition(port, key);
    return entry != nullptr && entry->index == first->index;
  };
  return first != nullptr && every_port(ports, in_same_slot) ? std::to_string(first->index) : "";
}

std::string shared_gid_index(const PortList& ports, std::optional<GidKind> chosen) {
  const Port& first = *ports.front();
  for (const Gid& candidate : first.gids) {
    const auto fits = [&](const Port& port) {
      const Gid* gid = gid_at(port, candidate.index);
      const bool only_one_works = port.address > 0;
      return gid != nullptr && gid->kind == gid_for(first, chosen)->kind &&
             (!only_one_works || gid == gid_for(port, chosen));
    };
    if (every_port(ports, fits)) return std::to_string(candidate.index);
  }
  return {};
}

bool has_gid_at(const PortList& ports, int index) {
  return every_port(ports, [&](const Port& port) { return port.gids.empty() || gid_at(port, index) != nullptr; });
}

void correct_gid_search(Correction& job, const GidSearch& search, const PortList& used) {
  const PortList ports = without_extras(job, used);
  if (ports.empty() || !every_port(ports, has_routable_gid)) return;
  if (parse_integer<int>(trim(job.text(search.index))).value_or(-1) >= 0) return;
  const auto finds = [](GidKind kind, const std::string& range) -> PortTest {
    return [=](const Port& port) {
      return std::ranges::any_of(port.gids,
                                 [&](const Gid& gid) { return gid.kind == kind && is_in_range(gid, range); });
    };
  };
  GidKind kind = job.get(search.family) == "AF_INET6" ? GidKind::roce_v2_ipv6 : GidKind::roce_v2_ipv4;
  if (!any_port(ports, finds(kind, ""))) {
    kind = kind == GidKind::roce_v2_ipv4 ? GidKind::roce_v2_ipv6 : GidKind::roce_v2_ipv4;
    const bool is_ipv4 = kind == GidKind::roce_v2_ipv4;
    job.set(search.family, is_ipv4 ? "AF_INET" : "AF_INET6",
            {fmt::format("the fabric has only {} addresses", is_ipv4 ? "IPv4" : "IPv6"), !job.get(search.family)});
  }
  if (any_port(ports, finds(kind, job.text(search.range)))) return;
  const char* everything = kind == GidKind::roce_v2_ipv4 ? "0.0.0.0/0" : "::/0";
  job.set(search.range, job.is_in_file(search.range) ? everything : "", "the old value holds no address of the fabric");
}

void correct_gid_index(Correction& job, const GidVariable& variable, const PortList& used) {
  const PortList ports = without_extras(job, used);
  if (ports.empty() || (variable.only_if_set && !job.get(variable.name))) return;
  if (every_port(ports, [](const Port& port) { return traits_of(port.fabric).has_subnet_manager(); }))
    return correct_infiniband_gid(job, variable, ports);
  if (any_port(ports, [](const Port& port) { return !traits_of(port.fabric).has_gid_kinds || port.gids.empty(); }))
    return;
  const std::optional<GidKind> chosen = job.selection().gid_kind;
  const bool peers_lack_best =
      any_port(ports, [&](const Port& port) { return gid_for(port, chosen) != best_gid(port); });
  Objection against_automatic = peers_lack_best ? gid_reason : Objection{};
  if (peers_lack_best && any_port(ports, [](const Port& port) { return port.address > 0; }))
    against_automatic = Reason{"no RDMA passes from a port's first address", true};

  const auto judge = [&](std::string_view value) -> Objection {
    constexpr const char* no_gid_reason = "the old value selects no usable GID";
    if (!variable.automatic.empty() && lower_case(value) == variable.automatic) return against_automatic;
    const auto index = parse_integer<int>(trim(value));
    if (!index) return variable.strict ? no_gid_reason : Objection{};
    const auto fits = [&](const Port& port) {
      const Gid* gid = gid_at(port, *index);
      const Gid& verified = *gid_for(port, chosen);
      return gid != nullptr && gid->kind <= verified.kind && !is_shifted(*gid, verified);
    };
    return every_port(ports, fits) ? Objection{} : no_gid_reason;
  };
  job.apply({.name = variable.name,
             .if_unset = against_automatic,
             .if_set = judge,
             .value = shared_gid_index(ports, chosen),
             .neutral = std::string{variable.automatic}});
}

void correct_pkey(Correction& job, const PkeyVariable& variable, const PortList& used) {
  const PortList ports = ports_where(
      used, [&](const Port& port) { return port.fabric == Fabric::ib && contains(job.good_ports(), &port); });
  if (ports.empty() || (variable.only_if_set && !job.get(variable.name))) return;
  const bool ucx = variable.spelling == PkeySpelling::hex_15_bits;
  const std::string given = lower_case(trim(job.get(variable.name).value_or("")));
  const auto number = ucx && !given.starts_with("0x") ? std::nullopt : parse_c_integer(given);
  const bool may_work = number && partition_may_work(job, ports, *number, variable.spelling);
  if (may_work && ucx && *number >= full_member) {
    job.set(variable.name, spell_pkey(ports, *number, variable.spelling),
            "UCX takes a partition key without its top bit");
    return;
  }

  const auto verified = partition_to_name(job, *ports.front(), variable.spelling);
  Objection against_default = verified ? Reason{partition_reason, !job.selection().pkey} : Objection{};
  const auto judge = [&](std::string_view /*value*/) -> Objection {
    if (ucx && given == "auto") return against_default;
    return may_work || (!number && !ucx) ? Objection{} : no_partition_reason;
  };
  job.apply({.name = variable.name,
             .if_unset = against_default,
             .if_set = judge,
             .value = verified ? spell_pkey(ports, *verified, variable.spelling) : "",
             .neutral = ucx                                              ? "auto"
                        : variable.spelling == PkeySpelling::table_index ? "0"
                                                                         : ""});
}

}  // namespace fabric_check
