// All that a node remembers of one port. core/policy/ledger/transitions.hpp changes it. Times are since the epoch.
#pragma once

#include <algorithm>

#include "core/model/counters.hpp"
#include "core/model/inventory.hpp"
#include "core/model/role.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

// What checks have shown of a port. The node relies on the last two, and misses them if they go.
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
  std::int64_t first_check = 0;  // That which a second check would confirm. Zero: none.
  FABRIC_CHECK_FIELDS(OpenFault, code, loss, excuse, since, first_check);

  // A lost rail is not put down to its node while a switch may be the cause.
  [[nodiscard]] bool is_marked() const { return loss == Loss::node || excuse != Excuse::maybe_its_switch; }
  [[nodiscard]] bool degrades() const { return loss == Loss::rail && is_marked(); }
};

// What is at the other end of an InfiniBand cable.
struct Neighbour {
  std::string name;
  std::string guid;  // Empty: nothing has ever answered.
  int port = 0;
  std::int64_t time = 0;
  FABRIC_CHECK_FIELDS(Neighbour, name, guid, port, time);
};

// The card that had a port's place, or the name that the port had.
struct Predecessor {
  std::string label;
  std::string guid;
  std::int64_t until = 0;
  FABRIC_CHECK_FIELDS(Predecessor, label, guid, until);
};

// Its key is the PCI address and the port's number, which survive renaming; with no PCI address, the label. The one
// record with neither holds the faults that name no single port.
struct PortRecord {
  std::string label;
  std::string pci_address;
  std::string guid;  // The card's.
  bool gone = false;
  std::optional<Predecessor> predecessor;
  Standing standing = Standing::untried;
  std::vector<OpenFault> faults;

  // As it last passed.
  std::int64_t passed = 0;
  Fabric fabric = Fabric::tcp;
  std::string network;
  PortUse use = PortUse::data;
  std::string model;
  double rate_gbps = 0;        // The best of the last week,
  std::int64_t rate_time = 0;  // and when it last ran at that.

  std::string chip;
  int address = 0;  // These two are as in Port.
  bool connects = false;

  std::optional<Fabric> active_as;  // Set if a check has seen it Active during this boot.
  std::string subnet;               // Its prefix and SM LID when root last asked for the manager's GUID.
  std::string manager_guid;         // Empty: there was no answer.
  std::optional<Neighbour> far_end;
  std::map<std::string, std::uint64_t> counters;  // At the last sample.
  std::vector<CounterEvent> rises;
  FABRIC_CHECK_FIELDS(PortRecord, label, pci_address, guid, gone, predecessor, standing, faults, passed, fabric,
                      network, use, model, rate_gbps, rate_time, active_as, subnet, manager_guid, far_end, counters,
                      rises, chip, address, connects);

  [[nodiscard]] bool has_passed() const { return standing >= Standing::linked; }
  [[nodiscard]] bool has_echoed() const { return standing == Standing::answered || standing == Standing::proven; }
  [[nodiscard]] const OpenFault* degrading_fault() const {
    const auto found = std::ranges::find_if(faults, &OpenFault::degrades);
    return found == faults.end() ? nullptr : &*found;
  }
};

}  // namespace fabric_check
