// The one decision that all nodes of a job act on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/grouped.hpp"
#include "core/model/change.hpp"
#include "core/model/finding.hpp"
#include "core/model/hardware/port_detail.hpp"
#include "core/model/inventory.hpp"
#include "core/model/job/path.hpp"
#include "core/model/job/waiting.hpp"
#include "core/model/mark.hpp"
#include "core/model/providers.hpp"
#include "core/model/role.hpp"
#include "core/model/sighting.hpp"

namespace fabric_check {

enum class Outcome { ok, warning, corrected, unknown, failed };
constexpr auto names_of(Outcome /*tag*/) { return std::array{"ok", "warning", "corrected", "unknown", "failed"}; }

// How the job is to communicate: the part of a Selection that is the same on every node.
struct Choice {
  Fabric fabric = Fabric::tcp;
  bool asked = false;
  std::optional<GidKind> gid_kind;
  std::optional<std::uint16_t> pkey;
  std::string network;  // Set where TCP works on this network and not on the usual one.
  std::vector<std::string> duplicate_addresses;
  std::optional<Providers> providers;
  bool ports_left_out = false;  // Some node has an Active port of the job's network that the job must not use.

  std::vector<std::string> networks;  // The networks, as the nodes name them. Empty: each node's widest of that fabric.
  std::vector<std::string> passed_over;  // Networks that would be preferred, but carry nothing.
  bool retries_silent = false;           // Ports that are remembered as unused are treated as any other port.
  int attempt = 0;                       // How many other networks this check has tried before this one.
  bool detour = false;  // The prolog's job asked for another fabric than the one that its nodes are judged on.
  std::vector<int> silent_rails;  // Positions at which no node's port has ever had an echo, even in this check.
  // Where every port reaches every other, a lost port costs the other nodes nothing. The exception is a library that
  // needs equal counts. For such a library, a node leaves out its ports at these positions until it has `rails_left`.
  std::vector<int> lost_rails;
  int rails_left = 0;
  int fewest_rails = 0;        // The fewest rails that any node can use. Zero: all nodes have as many, or not known.
  bool names_mislead = false;  // Some host name does not lead to its node.
  // Nodes of two types got no echo between their own networks, so they take a lesser network that both have.
  bool meets_on_lesser = false;
  std::optional<int> address;  // As in Port, for every port. Absent: each takes the one that it remembers.
  bool connects = false;       // As in Port, for every port.
  bool has_lost_rail = false;
  bool rails_apart = false;  // Pings were sent from one rail to another, and had no echo.
  std::vector<TriedPath> paths;
  FABRIC_CHECK_FIELDS(Choice, fabric, asked, gid_kind, pkey, network, duplicate_addresses, providers, ports_left_out,
                      networks, passed_over, retries_silent, attempt, detour, silent_rails, lost_rails, rails_left,
                      fewest_rails, names_mislead, meets_on_lesser, address, connects, has_lost_rail, rails_apart,
                      paths);
};

struct PortStatus {
  std::string device;
  int number = 1;
  PortState state = PortState::active;
  LinkLayer link_layer = LinkLayer::unspecified;
  Fabric fabric = Fabric::ib;
  double rate_gbps = 0;
  std::string network;  // "ib-1". Empty in a result of the first release, which had no roles.
  Role role = Role::job;
  std::string why;
  std::optional<int> rail;  // The port's place among those of the job's network, whether or not it works.
  bool silent = false;      // The port is an unused rail of the job's network: it has never had an echo.
  FABRIC_CHECK_FIELDS(PortStatus, device, number, state, link_layer, fabric, rate_gbps, network, role, why, rail,
                      silent);

  [[nodiscard]] std::string label() const { return device + ":" + std::to_string(number); }
};

struct RailCount {
  int left = 0;
  int all = 0;  // Zero: the rails were not counted.
  FABRIC_CHECK_FIELDS(RailCount, left, all);

  [[nodiscard]] bool is_short() const { return left > 0 && left < all; }
};

// A Choice in one node's own names.
struct Settlement {
  std::vector<PortStatus> ports;
  std::vector<std::string> usable;  // Labels, in the order of their rails.
  std::vector<Change> changes;
  std::vector<Finding> advice;  // Findings about settings that are left unchanged.
  bool outlined = false;        // The ports and the node's own values were not sent, and stay on the node.
  RailCount rails;
  FABRIC_CHECK_FIELDS(Settlement, ports, usable, changes, advice, outlined, rails);
};

// One measurement of one rail. Where `to` is `from`, the card has written to itself.
struct PairFigure {
  int from = 0;
  int to = 0;
  int rail = 0;
  double latency_us = 0;
  double gbps = 0;
  int to_rail = 0;
  int round = 0;
  bool is_steady = false;  // This member and those below are as in Measurement.
  int flows = 0;
  int lost_flows = 0;
  int datagrams = 0;
  int lost_datagrams = 0;
  FABRIC_CHECK_FIELDS(PairFigure, from, to, rail, latency_us, gbps, to_rail, round, is_steady, flows, lost_flows,
                      datagrams, lost_datagrams);
};

struct Verdict {
  Outcome outcome = Outcome::unknown;
  std::optional<int> decider;    // Absent: no node could decide.
  std::optional<Choice> choice;  // Absent: the check did not get that far.
  Grouped<Finding> findings;
  Grouped<Settlement> nodes;
  std::string coverage;
  RankSet silent;
  Grouped<Sighting> sightings;
  std::vector<PairFigure> figures;
  std::vector<MeasuredPort> measured;
  RankSet observers;        // Nodes whose steps will not have this result.
  bool firewalled = false;  // No pair could connect on the usual network.
  bool alike = false;       // A variable means the same on every node.

  // The members below say what root did about the verdict.
  bool waived = false;  // The check failed, but the job may run.
  Grouped<Ruling> rulings;
  std::optional<Mark> suspect_switch;
  std::vector<std::string> actions;  // What the prolog did about it, in words.
  std::string earlier_refusal;       // Why the job was requeued, in words.
  std::string earlier_move;          // The fault for which a run that had begun was requeued, in words.
  std::optional<Requeue> requeue;
  std::string job_notes;  // Our part of the job's AdminComment, in case the site overwrites that.
  int own_restarts = 0;   // How many of the job's restarts were refusals.
  FABRIC_CHECK_FIELDS(Verdict, outcome, decider, choice, findings, nodes, coverage, silent, sightings, figures,
                      observers, firewalled, alike, waived, rulings, suspect_switch, actions, earlier_refusal, requeue,
                      job_notes, own_restarts, earlier_move, measured);

  [[nodiscard]] bool verified() const { return outcome < Outcome::unknown; }
  [[nodiscard]] bool lets_job_run() const { return outcome != Outcome::failed || waived; }
};

}  // namespace fabric_check
