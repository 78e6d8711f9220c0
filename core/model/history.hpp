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
  std::string open_network;  // Where they could, if anywhere.
  FABRIC_CHECK_FIELDS(Firewall, since, open_network);
};

// The node's own copy of a drain that Slurm has.
struct OwnDrain {
  std::string code;
  std::string port;
  std::int64_t since = 0;
  int passes = 0;                // Health checks in a row.
  std::int64_t failed_test = 0;  // The latest.
  std::int64_t first_unknown_test = 0;
  std::int64_t last_unknown_test = 0;
  bool is_guess = false;  // It was migrated from a history that did not say, and Slurm has yet to be asked.
  FABRIC_CHECK_FIELDS(OwnDrain, code, port, since, passes, failed_test, first_unknown_test, last_unknown_test,
                      is_guess);
};

struct History {
  std::vector<PortRecord> ports;
  std::string boot_id;
  std::int64_t grace_from = 0;  // The uptime from which `boot_grace` counts.
  std::int64_t sampled = 0;     // When the ports' counters were.
  std::optional<OwnDrain> drain;
  int probations = 0;  // Drains for what only peers can see, none of them a week after the one before.
  std::int64_t last_probation = 0;
  std::map<std::string, std::uint64_t> verdicts;  // Totals, for the metrics.
  std::uint64_t drains = 0;
  std::string slurm_conf;  // The path that slurmd gave a prolog. It gives the health check none.
  std::optional<Firewall> firewall;
  bool told_unclear = false;
  Marks past;                          // The last week's faults and events, which are only shown and counted.
  std::optional<Marks> published;      // What its Comment was last made to say. Absent: it has not looked there yet.
  std::optional<Mark> suspect_switch;  // It is behind that one, and takes the mark back once its traffic gets past.
  std::vector<WaitingJob> waiting_jobs;
  bool goes_last = false;  // It has raised its own Weight.
  Marks told_incidents;    // It has told the site of these, and watches for their end. Each subject is a host list.
  std::int64_t swept = 0;  // When a sweep last measured it against other nodes.
  FABRIC_CHECK_FIELDS(History, ports, boot_id, grace_from, sampled, drain, probations, last_probation, verdicts, drains,
                      slurm_conf, firewall, told_unclear, past, published, suspect_switch, waiting_jobs, goes_last,
                      told_incidents, swept);
};

}  // namespace fabric_check
