// All that a node remembers of one port. core/policy/ledger/transitions.hpp changes it. Times are since the epoch.
#pragma once

#include <algorithm>

#include "core/model/counters.hpp"
#include "core/model/inventory.hpp"
#include "core/model/role.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

// What checks have shown of a port. The node relies on a `linked` or `proven` port, and misses it if it goes away.
enum class Standing {
  untried,
  unused,    // It never had an echo, and a job waited for one on all of its nodes.
  answered,  // It had an echo, but is not of the node's own network for jobs.
  linked,    // It has passed, though only with no peers.
  proven,
};
constexpr auto names_of(Standing /*tag*/) { return std::array{"untried", "unused", "answered", "linked", "proven"}; }

// A fault that root has seen twice, and that no check has shown gone.
struct OpenFault {
  std::string code;
  Loss loss = Loss::node;
  std::optional<Excuse> excuse;  // Absent: the node was drained for it.
  std::int64_t since = 0;
  std::int64_t first_check = 0;  // The time of the check that a second check would confirm. Zero: none.
  bool relinked = false;         // The link is back, but no traffic has passed on it yet.
  FABRIC_CHECK_FIELDS(OpenFault, code, loss, excuse, since, first_check, relinked);

  // A lost rail is not blamed on its node while a switch may be the cause.
  [[nodiscard]] bool is_marked() const { return loss == Loss::node || excuse != Excuse::maybe_its_switch; }
  [[nodiscard]] bool degrades() const { return loss == Loss::rail && is_marked(); }
};

// How much a check can see. Only `full` reaches `measured`.
enum class Depth { alone, with_peers, measured };
constexpr auto names_of(Depth /*tag*/) { return std::array{"alone", "with-peers", "measured"}; }

// A warning or an error that root found, whether or not it was ruled to be the node's fault.
struct PortFinding {
  std::string code;
  Loss loss = Loss::quality;
  std::string observed;        // The words as first found, so that a changing figure causes no write to Slurm.
  Depth depth = Depth::alone;  // Only a check that sees this much can show it gone.
  std::int64_t since = 0;
  std::int64_t changed = 0;  // When it last came or went.
  int returns = 0;           // How often it has come back, each time within an hour.
  bool gone = false;         // A finding that is gone is kept only to count its returns.
  bool booting = false;      // The node is within `boot_grace`.
  // Set if the finding compares the port with others. It holds the port's own rate, MTU or switch port as last found,
  // or the bandwidth that the port should have.
  std::string figure;
  FABRIC_CHECK_FIELDS(PortFinding, code, loss, observed, depth, since, changed, returns, gone, booting, figure);

  [[nodiscard]] bool comes_and_goes() const { return returns >= 2; }
  [[nodiscard]] bool stands() const { return !gone || comes_and_goes(); }
};

// What is at the other end of an InfiniBand cable.
struct Neighbour {
  std::string name;
  std::string guid;  // Empty: nothing has ever answered.
  int port = 0;
  std::int64_t time = 0;
  FABRIC_CHECK_FIELDS(Neighbour, name, guid, port, time);

  // "leaf-2 port 5", or nothing.
  [[nodiscard]] std::string switch_port() const { return guid.empty() ? "" : name + " port " + std::to_string(port); }
};

// The card that was in a port's place before, or the port's earlier name.
struct Predecessor {
  std::string label;
  std::string guid;
  std::int64_t until = 0;
  FABRIC_CHECK_FIELDS(Predecessor, label, guid, until);
};

// A job that had the port open when it was lost, and that did not succeed.
struct Interruption {
  std::uint32_t job = 0;
  std::int64_t time = 0;
  std::string code;
  FABRIC_CHECK_FIELDS(Interruption, job, time, code);
};

// A record's key is the PCI address and the port's number, which survive renaming. With no PCI address, the key is the
// label. One record has neither, and holds the faults and findings that name no port.
struct PortRecord {
  std::string label;
  std::string pci_address;
  std::string guid;  // The card's GUID.
  bool gone = false;
  std::optional<Predecessor> predecessor;
  Standing standing = Standing::untried;
  std::vector<OpenFault> faults;
  std::vector<PortFinding> findings;
  std::optional<int> rail;  // The port's place among those of the node's own network for jobs.

  // The port as it was when it last passed.
  std::int64_t passed = 0;
  Fabric fabric = Fabric::tcp;
  std::string network;
  PortUse use = PortUse::data;
  std::string model;
  double rate_gbps = 0;        // The best rate of the last week.
  std::int64_t rate_time = 0;  // When the port last ran at that rate.

  std::string chip;
  int address = 0;  // These two are as in Port.
  bool connects = false;

  std::optional<Fabric> active_as;  // Set if a check has seen it Active during this boot.
  std::string subnet;               // The prefix and SM LID when root last asked for the manager's GUID.
  std::string manager_guid;         // Empty: there was no answer.
  std::optional<Neighbour> far_end;
  std::map<std::string, std::uint64_t> counters;  // At the last sample.
  std::vector<CounterEvent> rises;
  std::vector<Interruption> interruptions;  // From the last week, the oldest first.
  double loopback_gbps = 0;                 // The card's best loopback bandwidth.
  std::int64_t loopback_time = 0;           // When the card last came near that bandwidth.
  std::string loopback_slot;                // As PortDetail::slot. The bandwidth holds only for that slot.
  FABRIC_CHECK_FIELDS(PortRecord, label, pci_address, guid, gone, predecessor, standing, faults, passed, fabric,
                      network, use, model, rate_gbps, rate_time, active_as, subnet, manager_guid, far_end, counters,
                      rises, chip, address, connects, findings, rail, interruptions, loopback_gbps, loopback_time,
                      loopback_slot);

  [[nodiscard]] bool has_passed() const { return standing >= Standing::linked; }
  [[nodiscard]] bool has_echoed() const { return standing == Standing::answered || standing == Standing::proven; }
  [[nodiscard]] const OpenFault* degrading_fault() const {
    const auto found = std::ranges::find_if(faults, &OpenFault::degrades);
    return found == faults.end() ? nullptr : &*found;
  }
};

}  // namespace fabric_check
