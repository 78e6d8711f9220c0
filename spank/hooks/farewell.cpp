#include "spank/hooks/farewell.hpp"

#include <unistd.h>

#include <thread>

#include "core/base/host_list.hpp"
#include "core/base/system/files.hpp"
#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/exchange/late_node.hpp"
#include "core/store/result_file.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_program.hpp"
#include "spank/hooks/peer_check.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/slurm_channel.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds farewell_interval{1};
// A refused job has left this node by now, and still waits for the late node's prolog.
constexpr std::chrono::minutes shortest_farewell{2};
constexpr std::chrono::minutes longest_farewell{10};
constexpr std::size_t most_nodes_told = 64;

bool job_is_here(std::uint32_t job) {
  return access(applied_result_path(job).c_str(), F_OK) == 0 || access(unapplied_path(job).c_str(), F_OK) == 0;
}

// Nothing queues for a node whose prolog has not begun.
void repeat_until_taken(const StoredResult& result, const std::string& host, int rank, const std::string& payload) {
  const Time started = Clock::now();
  const auto is_worth_trying = [&] {
    const bool job_has_ended = result.verdict.lets_job_run() && !job_is_here(result.job);
    const Duration limit = job_is_here(result.job) ? longest_farewell : shortest_farewell;
    return !job_has_ended && Clock::now() < started + limit;
  };
  do {
    const bool delivered = forward_to_node(host, root_socket_path(std::to_string(result.job), rank), payload);
    if (delivered && slurmd_reports_losses()) return;
    std::this_thread::sleep_for(farewell_interval);
  } while (is_worth_trying());
}

}  // namespace

Result<> leave_farewell(std::uint32_t job, int leader, const std::string& nonce) {
  Environment environment = site_program_environment();
  environment[aliases_variable] = own_variable(aliases_variable);
  return spawn_detached({own_executable(), "internal-farewell", std::to_string(job), std::to_string(leader), nonce},
                        environment_entries(environment));
}

// JOB LEADER NONCE
Exit run_farewell(const std::vector<std::string>& arguments) {
  const StoredResult result =
      or_throw(read_result(kept_reports, parse_integer<std::uint32_t>(arguments.at(0)).value()));
  const Hosts hosts = or_throw(expand_hosts(result.hosts));
  const int nodes = static_cast<int>(hosts.size());
  const Message farewell = farewell_of(result.verdict, parse_integer<int>(arguments.at(1)).value(), nodes);
  const std::string payload = encode_message(farewell, arguments.at(2));
  const RankSet late = RankSet::all(nodes).without(farewell.plan.value().nodes);
  or_throw(open_slurm());
  learn_addresses(hosts_of(hosts, late), own_variable(aliases_variable), Clock::now() + default_timeout);
  // A send to a node that is down blocks, and must not hold up those to the others.
  std::vector<std::jthread> senders;
  for (const int rank : late.list()) {
    if (senders.size() < most_nodes_told)
      senders.emplace_back([&, rank] { repeat_until_taken(result, hosts[rank], rank, payload); });
  }
  return Exit::usable;
}

}  // namespace fabric_check
