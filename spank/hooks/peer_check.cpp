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
  RootSocket(std::string name, int rank) : name_(std::move(name)), own_(path_of(rank)) {
    or_throw(make_directories(run_root));
    mkdir(directory().c_str(), S_IRWXU);
  }
  RootSocket(const RootSocket&) = delete;
  RootSocket& operator=(const RootSocket&) = delete;
  ~RootSocket() { unlink(own_.c_str()); }

  [[nodiscard]] std::string path_of(int rank) const { return directory() + "/" + name_ + "." + std::to_string(rank); }

 private:
  static std::string directory() { return prolog_sockets; }

  std::string name_;
  std::string own_;
};

}  // namespace

NodeCheck check_with_peers(const Hook& hook, const Duty& duty, const PeerCheck& check) {
  const Job& job = check.job;
  const RootSocket socket{check.name, check.rank};
  SlurmChannel channel{job.hosts, check.rank, [&](int peer) { return socket.path_of(peer); }, check.nonce};
  LocalMachine machine{check.context};
  machine.survey_ahead(first_plan(job));
  const Timing timing{duty.records_time() - hook.started, second_look_pause};
  Participant participant{job, check.rank, machine, channel, timing, hook.started, check.hooks};
  NodeCheck result{.hosts = job.hosts, .rank = check.rank};
  run_to_end(participant, [&](const Verdict& verdict) { result.verdict = verdict; });
  result.profile = machine.profile();
  result.inventory = machine.inventory();
  return result;
}

}  // namespace fabric_check
