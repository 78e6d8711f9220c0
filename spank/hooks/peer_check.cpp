#include "spank/hooks/peer_check.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/decide/decision.hpp"
#include "core/node/run.hpp"
#include "spank/slurm/slurm_channel.hpp"

namespace fabric_check {
namespace {

// Root's socket, in a directory that only root can enter.
class RootSocket {
 public:
  explicit RootSocket(std::string path) : path_(std::move(path)) {
    or_throw(make_directories(run_root));
    mkdir(prolog_sockets, S_IRWXU);
  }
  RootSocket(const RootSocket&) = delete;
  RootSocket& operator=(const RootSocket&) = delete;
  ~RootSocket() { unlink(path_.c_str()); }

 private:
  std::string path_;
};

}  // namespace

std::string root_socket_path(const std::string& name, int rank) {
  return std::string{prolog_sockets} + "/" + name + "." + std::to_string(rank);
}

PeerResult check_with_peers(const Hook& hook, const Duty& duty, const PeerCheck& check) {
  const Job& job = check.job;
  std::optional<RootSocket> socket;
  std::optional<SlurmChannel> through_slurmd;
  if (check.channel == nullptr) {
    socket.emplace(root_socket_path(check.name, check.rank));
    through_slurmd.emplace(
        job.hosts, check.rank, [&](int peer) { return root_socket_path(check.name, peer); }, check.nonce);
  }
  Channel& channel = through_slurmd ? *through_slurmd : *check.channel;
  LocalMachine machine{check.context};
  machine.inspect_ahead(first_plan(job));
  const Timing timing{duty.records_time() - hook.started, second_look_pause,
                      duty.job && has_lost_all_links(machine.profile())};
  Participant participant{job, check.rank, machine, channel, timing, hook.started, check.hooks};
  PeerResult result{{.hosts = job.hosts, .rank = check.rank}};
  run_to_end(participant, [&](const Verdict& verdict) { result.verdict = verdict; });
  result.led = participant.leads();
  result.came_late = participant.came_late();
  result.profile = machine.profile();
  result.inventory = machine.inventory();
  return result;
}

}  // namespace fabric_check
