#include "tests/simulator/fleet/hardware.hpp"

#include <fmt/format.h>

namespace fabric_check::simulator {
namespace {

constexpr int most_rails = 4;

// Null before the first.
const Restart* last_restart(const StagedNode& node, std::int64_t now) {
  const Restart* last = nullptr;
  for (const Restart& restart : node.restarts) {
    if (restart.booted <= now && (last == nullptr || restart.booted > last->booted)) last = &restart;
  }
  return last;
}

void put_card_in(const StagedNode& staged, int rail, std::int64_t now, Port& port) {
  port.guid = fmt::format("{}:0", rail);
  for (const CardSwap& swap : staged.swaps) {
    if (swap.rail != rail || swap.time > now) continue;
    port.guid = fmt::format("{}:{}", rail, swap.time);
    port.device = fmt::format("ibp{}s{}", rail, swap.time);
    if (swap.other_slot) port.pci_address = fmt::format("0000:{:02x}:00.0", 64 + rail);
  }
}

void do_harm(Harm harm, int leaf, Port& port, Cable& cable) {
  if (harm == Harm::cut_off) cable.island = 1 + leaf;
  cable.drops_large = harm == Harm::small_only;
  cable.dead = harm >= Harm::silent;
  if (harm >= Harm::init) port.state = harm == Harm::init ? PortState::init : PortState::down;
  if (harm == Harm::uncabled && port.fabric == Fabric::ib) port.lid = port.sm_lid = 0;
}

}  // namespace

Hardware hardware_at(const Staging& staging, int node, std::int64_t now) {
  const StagedNode& staged = staging.nodes[node];
  const Restart* restart = last_restart(staged, now);
  const std::int64_t booted = restart == nullptr ? -day : restart->booted;
  Hardware hardware{MadeMachine{node},
                    {.wall_clock = month_begins + now + (is_within(staged.clock_ahead, now) ? day : 0),
                     .boot = {std::to_string(booted), now - booted},
                     .slurmd_answers = restart == nullptr || now > restart->slurmd_starts}};
  MadeMachine& machine = hardware.machine;
  machine.config = staging.config;
  std::vector<std::string> gone;
  for (int rail = 0; rail < staging.rails; ++rail) {
    Port& port = staging.fabric == Fabric::ib ? machine.add_infiniband({rail}) : machine.add_roce({rail}, rail);
    machine.cables.back().lid = 2 + node * most_rails + rail;
    if (port.lid) port.lid = machine.cables.back().lid;
    put_card_in(staged, rail, now, port);
    const Spell* spell = staged.spell_on(rail, now);
    if (spell != nullptr) do_harm(spell->harm, node / staging.leaf_size, port, machine.cables.back());
    if (spell != nullptr && spell->harm == Harm::gone) gone.push_back(port.label());
    hardware.moment.drops[port.label()] = std::ranges::count_if(staged.spells, [&](const Spell& one) {
      return one.harm == Harm::down && one.rail.value_or(rail) == rail && Period{booted, now + 1}.has(one.period.begin);
    });
  }
  for (const std::string& label : gone) machine.remove(label);
  hardware.moment.inventory = machine.inventory;
  return hardware;
}

}  // namespace fabric_check::simulator
