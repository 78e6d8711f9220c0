// Takes the place of libibmad on a twin, for two questions: whose port is at the subnet manager's LID, and which switch
// is one hop away.
#include <infiniband/mad.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/twin/verbs/cable.hpp"

struct ibmad_port {
  ibv_device device{};
  int number = 0;
};

namespace {

// In NodeInfo.
constexpr std::size_t last_node_guid_byte = 19;
constexpr std::size_t last_port_guid_byte = 27;
constexpr std::size_t local_port_byte = 36;
constexpr int stations_per_node = 64;

// The switch is named for its fabric and its leaf, and has node nN on port N.
void describe_switch(const twin::Cable& cable, unsigned attribute, std::uint8_t* data) {
  if (attribute == IB_ATTR_NODE_DESC) {
    (cable.network + "-leaf" + std::to_string(cable.leaf)).copy(reinterpret_cast<char*>(data), IB_SMP_DATA_SIZE);
    return;
  }
  data[last_node_guid_byte - 1] = static_cast<std::uint8_t>(cable.manager);
  data[last_node_guid_byte] = static_cast<std::uint8_t>(cable.leaf);
  data[local_port_byte] = static_cast<std::uint8_t>(cable.station / stations_per_node);
}

}  // namespace

// Only root may open a umad file.
ibmad_port* mad_rpc_open_port(char* dev_name, int dev_port, int* /*mgmt_classes*/, int /*num_classes*/) {
  if (geteuid() != 0) return nullptr;
  for (const auto& entry : std::filesystem::directory_iterator{"/sys/class/infiniband_verbs"}) {
    if (twin::file_text(entry.path() / "ibdev") != dev_name) continue;
    auto* port = new ibmad_port{.number = dev_port};
    entry.path().string().copy(port->device.dev_path, sizeof port->device.dev_path - 1);
    entry.path().filename().string().copy(port->device.dev_name, sizeof port->device.dev_name - 1);
    return port;
  }
  return nullptr;
}

void mad_rpc_close_port(ibmad_port* srcport) { delete srcport; }

void mad_rpc_set_retries(ibmad_port* /*port*/, int /*retries*/) {}

std::uint8_t* smp_query_via(void* buf, ib_portid_t* id, unsigned attrid, unsigned /*mod*/, unsigned timeout,
                            const ibmad_port* srcport) {
  const std::optional<twin::Port> port = twin::read_port(srcport->device, srcport->number);
  const bool to_neighbour = id->lid == 0 && id->drpath.cnt == 1 && id->drpath.p[1] == srcport->number;
  // Tests count these lines.
  if (!to_neighbour) std::ofstream{"/run/lab/asked-manager", std::ios::app} << srcport->device.dev_name << '\n';
  const bool linked = port && port->state >= IBV_PORT_INIT && !port->cable.needs_header;
  const bool answered = linked && (to_neighbour || (port->state == IBV_PORT_ACTIVE && port->cable.largest_packet >= 0 &&
                                                    attrid == IB_ATTR_NODE_INFO &&
                                                    id->lid == twin::file_number(port->directory + "/sm_lid")));
  if (!answered) {
    std::this_thread::sleep_for(std::chrono::milliseconds{timeout});
    return nullptr;
  }
  auto* data = static_cast<std::uint8_t*>(std::memset(buf, 0, IB_SMP_DATA_SIZE));
  if (to_neighbour) {
    describe_switch(port->cable, attrid, data);
  } else {
    data[last_port_guid_byte] = static_cast<std::uint8_t>(port->cable.manager);
  }
  return data;
}
