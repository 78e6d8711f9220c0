// What a node remembers. Times are seconds since the epoch.
#pragma once

#include "core/model/job/waiting.hpp"
#include "core/model/mark.hpp"
#include "core/model/port_record.hpp"

namespace fabric_check {

struct Boot {
  std::string id;
  std::int64_t seconds_ago = 0;
};

// In a job of this node's, no pair could connect on the usual network.
struct Firewall {
  std::int64_t since = 0;
  std::string open_network;  // A network on which the pairs could connect, if there was one.
  FABRIC_CHECK_FIELDS(Firewall, since, open_network);
};

// The node's own copy of a drain that Slurm has.
struct OwnDrain {
  std::string code;
  std::string port;
  std::int64_t since = 0;
  int passes = 0;                // How many health checks in a row have passed.
  std::int64_t failed_test = 0;  // The time of the latest failed test.
  std::int64_t first_unknown_test = 0;
  std::int64_t last_unknown_test = 0;
  bool is_guess = false;  // Guessed from a migrated history that did not keep the drain. Slurm has not been asked yet.
  FABRIC_CHECK_FIELDS(OwnDrain, code, port, since, passes, failed_test, first_unknown_test, last_unknown_test,
                      is_guess);
};

struct History {
  std::vector<PortRecord> ports;
  std::string boot_id;
  std::int64_t grace_from = 0;  // The uptime from which `boot_grace` counts.
  std::int64_t sampled = 0;     // When the ports' counters were last sampled.
  std::optional<OwnDrain> drain;
  int probations = 0;  // Counts the drains for faults that only peers can see. Starts again after a week without one.
  std::int64_t last_probation = 0;
  std::map<std::string, std::uint64_t> verdicts;  // Totals, for the metrics.
  std::uint64_t drains = 0;
  std::string slurm_conf;  // The path that slurmd gave a prolog. slurmd gives the health check no path.
  std::optional<Firewall> firewall;
  bool told_unclear = false;
  Marks past;  // The last week's faults and events, which are only shown and counted.
  // The marks last written to the node's Comment. Absent: the node has not read its Comment yet.
  std::optional<Marks> published;
  // The node is behind this suspect switch, and removes the mark once its traffic gets through.
  std::optional<Mark> suspect_switch;
  std::vector<WaitingJob> waiting_jobs;
  bool goes_last = false;  // The node has raised its own Weight.
  // Incidents that this node told the site of, and watches until they end. Each subject is a host list.
  Marks told_incidents;
  std::int64_t swept = 0;  // When a sweep last measured the node against other nodes.
  FABRIC_CHECK_FIELDS(History, ports, boot_id, grace_from, sampled, drain, probations, last_probation, verdicts, drains,
                      slurm_conf, firewall, told_unclear, past, published, suspect_switch, waiting_jobs, goes_last,
                      told_incidents, swept);
};

}  // namespace fabric_check
