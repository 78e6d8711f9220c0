#include "core/probe/subnet_manager.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <infiniband/mad.h>

#include <array>
#include <memory>

#include "core/base/text.hpp"
#include "core/probe/quiet_libraries.hpp"

namespace fabric_check {
namespace {

// A switch or an adapter answers in well under a millisecond. A query to a dead port waits for this timeout.
constexpr unsigned management_timeout_ms = 40;
// In NodeInfo.
constexpr std::size_t node_guid_offset = 12;
constexpr std::size_t port_guid_offset = 20;
constexpr std::size_t local_port_offset = 36;

// Opened at run time, since most checks never need it and a site need not install it.
struct Libibmad {
  void* library = dlopen("libibmad.so.5", RTLD_NOW | RTLD_LOCAL);
  decltype(&mad_rpc_open_port) open_port = find<decltype(open_port)>("mad_rpc_open_port");
  decltype(&mad_rpc_close_port) close_port = find<decltype(close_port)>("mad_rpc_close_port");
  decltype(&mad_rpc_set_retries) set_retries = find<decltype(set_retries)>("mad_rpc_set_retries");
  decltype(&smp_query_via) query = find<decltype(query)>("smp_query_via");

  template <typename Function>
  Function find(const char* name) const {
    return library == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(library, name));
  }
  [[nodiscard]] bool whole() const { return open_port && close_port && set_retries && query; }
};

using Attribute = std::array<std::uint8_t, IB_SMP_DATA_SIZE>;

std::optional<Attribute> ask_attribute(const Port& port, ib_portid_t target, unsigned attribute) {
  static const Libibmad api;
  if (!api.whole()) return std::nullopt;
  const QuietLibraries quiet;
  std::string device = port.device;
  std::array<int, 2> classes{IB_SMI_CLASS, IB_SMI_DIRECT_CLASS};
  const std::unique_ptr<ibmad_port, decltype(api.close_port)> opened{
      api.open_port(device.data(), port.number, classes.data(), classes.size()), api.close_port};
  if (!opened) return std::nullopt;
  api.set_retries(opened.get(), 1);
  Attribute answer{};
  if (api.query(answer.data(), &target, attribute, 0, management_timeout_ms, opened.get()) == nullptr)
    return std::nullopt;
  return answer;
}

std::string guid_at(const Attribute& node_info, std::size_t offset) {
  std::string guid;
  for (std::size_t i = 0; i < sizeof(std::uint64_t); ++i) guid += fmt::format("{:02x}", node_info.at(offset + i));
  return guid;
}

}  // namespace

std::string ask_manager_guid(const Port& port) {
  if (port.sm_lid.value_or(0) <= 0) return {};
  // The port's own agent answers for NodeInfo, so the subnet manager is not disturbed.
  const auto node_info = ask_attribute(port, {.lid = port.sm_lid.value_or(0)}, IB_ATTR_NODE_INFO);
  return node_info ? guid_at(*node_info, port_guid_offset) : "";
}

std::optional<Neighbour> ask_neighbour(const Port& port) {
  if (port.fabric != Fabric::ib || !port.has_link()) return std::nullopt;
  // A directed route of one hop, out of this port.
  ib_portid_t next{};
  next.drpath.cnt = 1;
  next.drpath.p[1] = static_cast<std::uint8_t>(port.number);
  const auto node_info = ask_attribute(port, next, IB_ATTR_NODE_INFO);
  if (!node_info) return std::nullopt;
  const Attribute description = ask_attribute(port, next, IB_ATTR_NODE_DESC).value_or(Attribute{});
  const std::string name{description.begin(), std::find(description.begin(), description.end(), 0)};
  return Neighbour{printable(trim(name)), guid_at(*node_info, node_guid_offset), node_info->at(local_port_offset)};
}

}  // namespace fabric_check
