// MVAPICH2 takes a list of devices and one port number for all of them. Every node must open as many.
#include <algorithm>
#include <cstdlib>

#include "core/base/text.hpp"
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_hcas = 10;  // Its parser writes past the end of its table after that.

constexpr const char* equal_rails_reason = "MVAPICH must open as many rails on every node";

using PortNumber = std::optional<int>;  // Absent: each device's first Active port.

class RailRules {
 public:
  RailRules(Correction& job, const RailVariables& names, std::optional<Fabric> wanted)
      : job_(job), names_(names), wanted_(wanted) {
    const std::string list = job.text(names.devices);
    for (const std::string_view device : split(list, ':')) listed_.emplace_back(device);
    // It reads the number with atoi, to which other text is port 0.
    if (job.get(names.port))
      given_ = static_cast<int>(std::strtol(job.text(names.port).substr(0, 9).c_str(), nullptr, 10));
  }

  PortList correct() {
    const PortList before = has_list() ? ports_of(listed_, given_) : own_choice();
    Narrowing<PortList> ports{existing(before), existing(before), objection_to(before)};
    if (ports.objection && (ports.objection->routine || ports.objection == pinned_reason) &&
        !job_.is_known(names_.devices))
      ports.objection.reset();
    if (ports.objection) ports.after = narrowed(before);
    if (ports.after.empty()) ports = {ports.before, ports.before};
    job_.explain({.library = names_.library, .variable = names_.devices}, ports);
    if (ports.objection) export_rails(ports.after, *ports.objection);
    correct_port_count(ports.after);
    return ports.after;
  }

 private:
  [[nodiscard]] bool has_list() const { return job_.get(names_.devices).has_value(); }
  [[nodiscard]] bool suits(const Port* port) const {
    return job_.works(port) && wanted_.value_or(port->fabric) == port->fabric && !is_lost_elsewhere(*port);
  }

  [[nodiscard]] bool is_lost_elsewhere(const Port& port) const {
    return contains(job_.selection().lost_elsewhere, port.label());
  }
  [[nodiscard]] bool all_suit(const PortList& ports) const {
    return !ports.empty() && ports.size() <= max_hcas &&
           std::all_of(ports.begin(), ports.end(), [&](const Port* port) { return suits(port); });
  }

  static PortList existing(PortList ports) {
    std::erase_if(ports, [](const Port* port) { return port == nullptr || !port->active(); });
    return ports;
  }

  // Null for a device that has no such port.
  [[nodiscard]] PortList ports_of(const std::vector<std::string>& devices, PortNumber number) const {
    PortList ports;
    for (const std::string& device : devices) ports.push_back(job_.find_port(device, number));
    return ports;
  }

  // By itself it passes over Ethernet beside InfiniBand, and over slower ports.
  [[nodiscard]] PortList own_choice() const {
    PortList ports = ports_where(job_.active_ports(), [&](const Port& port) {
      return traits_of(port.fabric).carries_verbs_jobs && &port == job_.find_port(port.device, given_);
    });
    const auto merit = [](const Port* port) { return std::pair{port->fabric == Fabric::ib, port->rate_gbps}; };
    const auto best =
        std::max_element(ports.begin(), ports.end(), [&](const Port* a, const Port* b) { return merit(a) < merit(b); });
    if (best != ports.end()) ports = ports_where(ports, [&](const Port& port) { return merit(&port) == merit(*best); });
    ports.resize(std::min(ports.size(), max_hcas));
    return ports;
  }

  [[nodiscard]] Objection objection_to(const PortList& ports) const {
    if (!all_suit(ports)) {
      const PortList failing = ports_where(existing(ports), [&](const Port& port) { return !job_.works(&port); });
      if (failing.empty() && any_port(existing(ports), [&](const Port& port) { return is_lost_elsewhere(port); }))
        return equal_rails_reason;
      if (failing.empty())
        return wanted_ && existing(ports) == ports && !ports.empty()
                   ? Reason{"the job asked for " + std::string{name_of(*wanted_)}}
                   : Reason{no_port_reason};
      Reason reason = job_.against(failing);
      reason.routine = reason.routine && !has_list();
      return reason;
    }
    if (has_list()) return {};
    // A list makes each rank open all of its devices instead of one, and that must hold on every node or on none.
    if (job_.selection().ports_left_out && ports.size() > 1 && contains(job_.good_ports(), ports.front()))
      return equal_rails_reason;
    // With a count, a list would keep every rank to its first devices.
    return job_.pins() && !job_.get(names_.device_count) ? Objection{pinned_reason} : Objection{};
  }

  // The most that one port number gives.
  [[nodiscard]] PortList on_one_number(const PortList& candidates) const {
    PortList best;
    for (const Port* model : candidates) {
      for (const PortNumber number : {PortNumber{model->number}, PortNumber{}}) {
        const PortList ports = ports_where(candidates, [&](const Port& port) {
          return is_plain_name(port.device) && &port == job_.find_port(port.device, number);
        });
        if (ports.size() > best.size()) best = ports;
      }
    }
    return best;
  }

  [[nodiscard]] PortList narrowed(const PortList& before) const {
    PortList ports = on_one_number(ports_where(existing(before), [&](const Port& port) { return suits(&port); }));
    // With a list, each rank opens every device of it, and so would spread its traffic over storage ports too.
    const auto is_rail = [&](const Port& port) { return contains(job_.good_ports(), &port); };
    if (!has_list() && any_port(ports, is_rail)) ports = ports_where(ports, is_rail);
    std::size_t most = max_hcas;
    if (ports.empty()) {
      const auto may_serve = [&](const Port& port) {
        return suits(&port) && (contains(job_.good_ports(), &port) || (wanted_ && !job_.is_management(port)));
      };
      const PortList candidates = ports_where(job_.active_ports(), may_serve);
      // The devices may be right, and only the port number wrong.
      ports = on_one_number(ports_where(candidates, [&](const Port& port) { return contains(listed_, port.device); }));
      if (ports.empty()) ports = on_one_number(candidates);
      // "mlx5_0:1" was meant as one device and its port.
      const auto meant = std::count_if(listed_.begin(), listed_.end(),
                                       [](const std::string& name) { return !parse_integer<int>(name); });
      if (meant > 0) most = static_cast<std::size_t>(meant);
    }
    if (listed_.empty()) {
      for (const int limit :
           {parse_integer<int>(job_.text(names_.device_count)).value_or(0), job_.selection().fewest_rails}) {
        if (limit > 0) most = std::min(most, static_cast<std::size_t>(limit));
      }
    }
    ports.resize(std::min({ports.size(), most, max_hcas}));
    return ports;
  }

  void export_rails(const PortList& ports, const Reason& reason) {
    const std::vector<std::string> devices = devices_of(ports);
    job_.set(names_.devices, join(devices, ":"), reason);
    const PortNumber first = ports.front()->number;
    if (ports_of(devices, given_) == ports && (given_ || !job_.pins())) return;
    job_.set(names_.port, ports_of(devices, first) == ports ? std::to_string(*first) : "", reason);
  }

  // With two ports per device it ignores the port number.
  void correct_port_count(const PortList& ports) {
    const PortList failing = ports_where(job_.active_ports(), [&](const Port& port) {
      return !suits(&port) && contains(devices_of(ports), port.device);
    });
    if (parse_integer<int>(job_.text(names_.port_count)) > 1 && !failing.empty())
      job_.set(names_.port_count, "1",
               job_.works(failing.front()) && is_lost_elsewhere(*failing.front()) ? equal_rails_reason
                                                                                  : job_.against(failing).text);
  }

  Correction& job_;
  const RailVariables& names_;
  std::optional<Fabric> wanted_;
  std::vector<std::string> listed_;
  PortNumber given_;
};

// What its own variables ask for, if the node has such a port for jobs. They steer no other library.
std::optional<Fabric> fabric_of_mvapich2(const Correction& job) {
  const auto is_on = [&](const char* name) { return job.get(name) == "1"; };
  const bool roce = is_on("MV2_USE_RoCE") || is_on("MV2_USE_ROCE") || is_on("MV2_USE_RDMAOE") ||
                    is_on("MV2_USE_RoCE_MODE") || job.get("MV2_USE_RoCE_MODE") == "2";
  if (roce == is_on("MV2_USE_IWARP_MODE")) return std::nullopt;
  const Fabric wanted = roce ? Fabric::roce : Fabric::iwarp;
  const bool has_it = any_port(job.active_ports(), [&](const Port& port) {
    return port.fabric == wanted && job.works(&port) && !job.is_management(port);
  });
  return has_it ? std::optional{wanted} : std::nullopt;
}

// These switch its start-up protocol. 1.7 reads only the second, and takes the first port whatever it is.
void correct_roce_mode(Correction& job, const PortList& ports, bool asked) {
  if (ports.empty() || ports.front()->fabric != Fabric::roce) return;
  const bool has_infiniband = any_port(job.active_ports(), [](const Port& port) { return port.fabric == Fabric::ib; });
  // Another node may have InfiniBand, and all must start up in one way.
  const bool needed = (asked && has_infiniband) || (job.selection().asked && job.selection().ports_left_out);
  const bool pinned =
      job.pins() && !job.get("MV2_USE_RoCE") && !job.get("MV2_USE_RDMAOE") && job.is_known("MV2_USE_RoCE");
  for (const char* name : {"MV2_USE_RoCE", "MV2_USE_RDMAOE"}) {
    if (needed || pinned) job.set(name, "1", needed ? "the job asked for roce" : pinned_reason);
  }
}

}  // namespace

PortList correct_rails(Correction& job, const RailVariables& names, std::optional<Fabric> wanted) {
  return RailRules{job, names, wanted}.correct();
}

void correct_mvapich2(Correction& job) {
  if (!job.on_verbs()) return;  // A build for verbs has no TCP mode to move to.
  const std::optional<Fabric> wanted = fabric_of_mvapich2(job);
  const PortList ports =
      correct_rails(job, {"MVAPICH2", "MV2_IBA_HCA", "MV2_DEFAULT_PORT", "MV2_NUM_HCAS", "MV2_NUM_PORTS"}, wanted);
  correct_roce_mode(job, ports, wanted || job.selection().asked);
  correct_gid_index(job, {.name = "MV2_DEFAULT_GID_INDEX", .automatic = "0"}, ports);
  correct_pkey(job, {.name = "MV2_DEFAULT_PKEY"}, ports);
  correct_path(job, mvapich2_path, ports);
}

}  // namespace fabric_check
