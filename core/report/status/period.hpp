// What a period has brought, from the nodes' journals and from what Slurm has kept.
#pragma once

#include <map>
#include <set>

#include "core/policy/pool_node.hpp"
#include "core/report/text.hpp"

namespace fabric_check {

struct PeriodSources {
  std::int64_t since = 0;
  std::vector<PoolNode> pool;                         // Of a node with no journal here, its marks tell of a week.
  std::map<std::string, Marks> journals;              // By node.
  std::map<std::uint32_t, std::string> job_comments;  // The AdminComments of the controller and of accounting.
  std::map<std::string, Hosts> skipped;               // By the reason.
  bool is_narrowed = false;                           // The pool has only some of the nodes.
};

// A cable, or with no port a node.
struct Offender {
  std::string node;
  std::string port;
  std::string switch_port;
  int findings = 0;  // How often one came.
  int drains = 0;
  std::set<std::string> jobs;  // Those that it had refused or corrected, or would have.
  std::vector<std::string> codes;
};

struct Period {
  std::int64_t since = 0;
  int refused = 0;  // These four count jobs, each once.
  int corrected = 0;
  int would_refuse = 0;
  int would_correct = 0;
  int drains = 0;
  int would_drain = 0;
  std::vector<Offender> worst_cables;
  std::vector<Offender> worst_nodes;
  int nodes_read = 0;
  std::map<std::string, Hosts> skipped;
};

Period period_of(const PeriodSources& sources);
Lines period_lines(const Period& period);

}  // namespace fabric_check
