// What a check saw against a node, and the ruling on it. core/decide/ruling.hpp turns a sighting into a ruling.
#pragma once

#include <optional>
#include <vector>

#include "core/model/finding.hpp"

namespace fabric_check {

// What a fault costs: a port works badly, one of several is lost, or the node cannot carry a job.
enum class Loss { quality, rail, node };
constexpr auto names_of(Loss /*tag*/) { return std::array{"quality", "rail", "node"}; }

// Why a node is not drained. core/policy/drains/excuses.hpp has each in words.
enum class Excuse {
  // The check itself sees these.
  booting,
  outage,
  addressing,
  withheld,
  unclear,
  no_peers,
  not_its_network,
  never_worked,
  // The ruling finds these.
  site_policy,
  seen_once,
  its_switch,
  maintenance,
  maybe_its_switch,
  out_of_service,
  test,
  second_check,
  observing,
  incident,
  budget,
  no_answer,
  beside_job,
};
constexpr auto names_of(Excuse /*tag*/) {
  return std::array{"booting",          "outage",         "addressing",  "withheld",     "unclear",    "no-peers",
                    "not-its-network",  "never-worked",   "site-policy", "seen-once",    "its-switch", "maintenance",
                    "maybe-its-switch", "out-of-service", "test",        "second-check", "observing",  "incident",
                    "budget",           "no-answer",      "beside-job"};
}

struct Sighting {
  Finding finding;
  Loss loss = Loss::node;
  std::optional<Excuse> excuse;
  // Missing ports have no name, so the ports that remain tell one such fault from another.
  std::vector<std::string> active_ports;
  bool twice = false;         // The round before saw the same.
  bool marked = false;        // The port has a mark for it already.
  bool second_check = false;  // An earlier check also saw it twice, between `recheck_after` and a day ago.
  bool shared = false;        // Another job runs on the node, and its traffic may have crowded out the pings.
  FABRIC_CHECK_FIELDS(Sighting, finding, loss, excuse, active_ports, twice, marked, second_check, shared);
};

enum class Action { none, mark, drain };
constexpr auto names_of(Action /*tag*/) { return std::array{"none", "mark", "drain"}; }

// What must be known, or held, before the ruling could be more severe. These are asked for in this order.
enum class Need { nothing, round, node, count, lock };

struct Ruling {
  Finding finding;
  Loss loss = Loss::node;
  Action action = Action::none;
  std::optional<Excuse> excuse;  // Absent only for a drain.
  Need needs = Need::nothing;
  FABRIC_CHECK_FIELDS(Ruling, finding, loss, action, excuse);
};

}  // namespace fabric_check
