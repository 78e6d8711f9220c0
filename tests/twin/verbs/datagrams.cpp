// Unreliable datagrams, and the address handles that they go to.
#include <netinet/ip.h>

#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "tests/twin/verbs/wire.hpp"

namespace twin {
namespace {

// As long as the kernel waits.
constexpr std::chrono::seconds neighbour_patience{1};
constexpr std::uint32_t use_own_qkey = 0x80000000;

bool is_ipv4(const ibv_gid& gid) { return gid.global.subnet_prefix == 0 && gid.raw[10] == 0xff && gid.raw[11] == 0xff; }

// RoCE v2 over IPv4 puts its IP header at the end of that space.
ibv_grh global_header(const Packet& packet) {
  ibv_grh header{.version_tclass_flow = htonl(6U << 28), .sgid = packet.source, .dgid = packet.destination};
  if (packet.gid_type != IBV_GID_TYPE_ROCE_V2 || !is_ipv4(packet.source)) return header;
  iphdr ip{.ihl = sizeof ip / 4, .version = 4, .protocol = IPPROTO_UDP};
  std::memcpy(&ip.saddr, std::end(packet.source.raw) - sizeof ip.saddr, sizeof ip.saddr);
  std::memcpy(&ip.daddr, std::end(packet.destination.raw) - sizeof ip.daddr, sizeof ip.daddr);
  header = {};
  std::memcpy(reinterpret_cast<char*>(&header + 1) - sizeof ip, &ip, sizeof ip);
  return header;
}

// It holds nothing on a card that resolves addresses side by side.
std::unique_lock<std::mutex> wait_for_turn(const ibv_device& device, int number) {
  static auto& turns = *new std::map<const ibv_device*, std::mutex>;
  std::unique_lock guard{card().lock};
  const Port* port = find_port(device, number);
  if (port == nullptr || !port->cable.resolves_in_turn) return {};
  std::mutex& turn = turns[&device];
  guard.unlock();
  return std::unique_lock{turn};
}

}  // namespace

int resolve_path(ibv_context* context, const ibv_ah_attr& address, Path& path) {
  std::unique_lock guard{card().lock};
  const Port* port = find_port(*context->device, address.port_num);
  if (port == nullptr) return EINVAL;
  path = {.port = address.port_num, .station = address.dlid, .has_header = address.is_global != 0};
  path.service_level = address.sl;
  path.is_forwarded = path.has_header && path.station >= first_forwarding_lid;
  if (path.is_forwarded) path.station -= first_forwarding_lid;
  if (!path.has_header) return port->ethernet || port->cable.needs_header ? EINVAL : 0;
  path.source = port->gid(address.grh.sgid_index).value_or(GidEntry{});
  path.destination = address.grh.dgid;
  path.source_index = address.grh.sgid_index;
  path.traffic_class = address.grh.traffic_class;
  if (!path.source.filled()) return EINVAL;
  if (!port->ethernet) return 0;
  if (is_ipv4(path.source.value) != is_ipv4(path.destination)) return EINVAL;

  const auto station = find_neighbour(port->cable.network, path.destination);
  path.station = station.value_or(0);
  static auto& requests = *new std::map<std::pair<const ibv_device*, int>, int>;
  const bool is_lost = requests[{context->device, path.station}]++ < port->cable.lost_arps;
  if (station && port->state == IBV_PORT_ACTIVE && !is_lost) return 0;
  guard.unlock();
  std::this_thread::sleep_for(neighbour_patience);
  return ETIMEDOUT;
}

void send_datagram(QueuePair& queue, const Request& request) {
  const auto& to = request.posted.wr.ud;
  const Path& path = static_cast<const AddressHandle*>(to.ah)->path;
  const Port* port = port_of(queue);
  ibv_wc_status status = request.fault;
  if (port != nullptr && std::ssize(request.bytes) > port->cable.mtu) status = IBV_WC_LOC_LEN_ERR;
  if (to.ah->pd != queue.pd || path.port != queue.settings.port_num) status = IBV_WC_LOC_QP_OP_ERR;
  if (status == IBV_WC_SUCCESS) {
    transmit(queue, path,
             {.to_queue = to.remote_qpn,
              .largest_bytes = static_cast<int>(request.bytes.size()),
              .opcode = request.posted.opcode,
              .solicited = (request.posted.send_flags & IBV_SEND_SOLICITED) != 0,
              .immediate = request.posted.imm_data,
              .key = (to.remote_qkey & use_own_qkey) != 0 ? queue.settings.qkey : to.remote_qkey},
             request.bytes);
  } else {
    queue.state = IBV_QPS_SQE;
  }
  complete_send(queue, request.posted, status);
}

void take_datagram(QueuePair& queue, const Packet& packet, std::string_view payload) {
  if (packet.key != queue.settings.qkey || queue.receives.empty()) return;
  const ibv_grh header = global_header(packet);
  ibv_wc completion{.opcode = IBV_WC_RECV,
                    .byte_len = static_cast<std::uint32_t>((port_of(queue)->cable.counts_header ? sizeof header : 0) +
                                                           payload.size()),
                    .src_qp = packet.from_queue,
                    .slid = static_cast<std::uint16_t>(port_of(queue)->ethernet ? 0 : packet.from_station)};
  completion.imm_data = packet.immediate;
  if (packet.opcode == IBV_WR_SEND_WITH_IMM) completion.wc_flags |= IBV_WC_WITH_IMM;
  completion.status = scatter(queue, sizeof header, payload);
  if (packet.has_header && completion.status == IBV_WC_SUCCESS) {
    completion.wc_flags |= IBV_WC_GRH;
    completion.status = scatter(queue, 0, {reinterpret_cast<const char*>(&header), sizeof header});
  }
  complete_receive(queue, completion, packet.solicited);
  if (completion.status != IBV_WC_SUCCESS) break_queue(queue);
}

}  // namespace twin

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  const std::unique_lock turn = twin::wait_for_turn(*pd->context->device, attr->port_num);
  twin::Path path;
  if (const int error = twin::resolve_path(pd->context, *attr, path)) return twin::refused(error);
  const std::lock_guard guard{twin::card().lock};
  ++static_cast<twin::Domain*>(pd)->users;
  return new twin::AddressHandle{{.context = pd->context, .pd = pd}, path};
}

int ibv_destroy_ah(ibv_ah* ah) {
  const std::lock_guard guard{twin::card().lock};
  --static_cast<twin::Domain*>(ah->pd)->users;
  delete static_cast<twin::AddressHandle*>(ah);
  return 0;
}
