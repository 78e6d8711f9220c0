#include "core/probe/open_port.hpp"

#include "core/probe/access_faults.hpp"
#include "core/probe/ofi/ofi_port.hpp"
#include "core/probe/verbs/cm_port.hpp"
#include "core/probe/verbs/ud_port.hpp"
#include "core/probe/verbs/verbs.hpp"

namespace fabric_check {
namespace {

bool needs_rdma_cm(const Port& port, const PortChoice& choice) {
  const ProbedBy probe = traits_of(port.fabric).probed_by;
  return probe == ProbedBy::rdma_cm || ((choice.through_rdma_cm || port.connects) && probe == ProbedBy::verbs);
}

std::optional<AccessError> check_device_files(const Port& port, const PortChoice& choice,
                                              std::optional<AccessError> (*check)(const std::string&)) {
  if (port.device_file.empty()) {
    return AccessError{AccessFault::file_missing, "the kernel offers no device file for " + port.device, true};
  }
  if (auto error = check(port.device_file)) return error;
  return needs_rdma_cm(port, choice) ? check(rdma_cm_file) : std::nullopt;
}

// Some cards give a program no datagrams, and still carry the connections that jobs use.
std::unique_ptr<DatagramPort> make_either_port(const Port& port, const PortChoice& choice) {
  try {
    return make_ud_port(port, choice);
  } catch (const std::system_error& error) {
    if (error.code().value() != EOPNOTSUPP || !traits_of(port.fabric).carries_verbs_jobs) throw;
  }
  // A job may set up its connections without rdma_cm, so a missing rdma_cm is no evidence against the port.
  if (const auto closed = try_device_file(rdma_cm_file))
    throw AccessError{AccessFault::other, port.label() + " has no datagrams, and " + closed->detail};
  return make_cm_port(port, choice);
}

}  // namespace

tl::expected<std::unique_ptr<DatagramPort>, AccessError> open_port(const Port& port, const PortChoice& choice) {
  if (auto error = file_closed_to_caller(port, choice)) return tl::unexpected(std::move(*error));
  const FabricTraits& traits = traits_of(port.fabric);
  if (traits.probed_by == ProbedBy::libfabric) return open_ofi_port(traits.name, port.device);
  return open_or_explain(port.label(), [&] {
    return needs_rdma_cm(port, choice) ? make_cm_port(port, choice) : make_either_port(port, choice);
  });
}

int query_mtu(const Port& port) {
  const auto query = [&] { return bytes_of(query_port(open_verbs_device(port).get(), port.number).active_mtu); };
  return static_cast<int>(open_or_explain(port.label(), query).value_or(0));
}

std::optional<AccessError> file_closed_to_users(const Port& port) {
  Port plain = port;
  // On a port that is probed through connections, only the check needs rdma_cm. Jobs may not.
  plain.connects = false;
  return check_device_files(plain, {}, closed_to_users);
}

std::optional<AccessError> file_closed_to_caller(const Port& port, const PortChoice& choice) {
  return check_device_files(port, choice, try_device_file);
}

}  // namespace fabric_check
