#include "spank/cli/slurm_trials.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "core/base/text.hpp"
#include "core/step/step_protocol.hpp"
#include "spank/helper/installed_files.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"
#include "spank/slurm/slurm_channel.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds message_patience{5};
constexpr std::chrono::seconds child_patience{8};

// Gives the cause if nothing came.
std::string send_to_self(const std::string& node, const std::string& socket_path) {
  const Time deadline = Clock::now() + message_patience;
  const Hosts hosts{node};
  learn_addresses(hosts, "", deadline);
  SlurmChannel channel{hosts, 0, [&](int /*rank*/) { return socket_path; }, "doctor"};
  channel.send(0, 0, std::make_shared<Message>(Message{.kind = MessageKind::ask}));
  for (pollfd events{.fd = channel.fd(), .events = POLLIN}; poll(&events, 1, milliseconds_until(deadline)) > 0;) {
    while (const auto event = channel.receive()) {
      const auto* receipt = std::get_if<Receipt>(&*event);
      if (receipt == nullptr) return "";
      if (!receipt->delivered) return "slurmd did not deliver it";
    }
  }
  return "no answer";
}

// Empty if Slurm has no node on this host.
std::string slurm_node_name(const SlurmConf& conf) {
  if (!own_variable("SLURMD_NODENAME").empty()) return own_node_name();
  const std::string listed = node_on_host(own_node_name());
  // A dynamic node is in no file.
  return listed.empty() && slurmd_process(conf) ? own_node_name() : listed;
}

}  // namespace

void try_message(const SlurmConf& conf, Remarks& remarks) {
  // The socket must be where slurmd, which may have a /tmp of its own, sees it.
  std::string directory = getuid() == 0 ? "/run/fabric-check-XXXXXX" : "/dev/shm/fabric-check-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    return remarks.advise("no message was sent: " + system_failure(directory).value(), "run this as root");
  }
  const std::string socket_path = directory + "/socket";
  // "NODE CAUSE"
  const auto outcome = Child::fork([&]() -> std::string {
                         if (const auto opened = open_slurm(); !opened) return own_node_name() + " " + opened.error();
                         const std::string node = slurm_node_name(conf);
                         return node.empty() ? "" : node + " " + send_to_self(node, socket_path);
                       }).and_then([](Child child) { return child.finish(Clock::now() + child_patience); });
  unlink(socket_path.c_str());
  rmdir(directory.c_str());

  if (outcome && outcome->empty())
    return remarks.advise("no message was sent through slurmd", "run this on a compute node");
  const std::string cause = outcome ? outcome->substr(outcome->find(' ') + 1) : "libslurm " + outcome.error();
  if (cause.empty()) return remarks.fine("a message passed through slurmd on " + std::string{trim(*outcome)});
  remarks.problem(fmt::format("no message passes through slurmd ({}), so every check waits and gives unknown", cause),
                  "see that slurmd runs here, and look in its log for the cause");
}

void check_health_environment(const SlurmConf& conf, Remarks& remarks) {
  if (own_variable("SLURM_CONF").empty()) return;
  const History history = history_file(own_node_name()).read().value_or(History{});
  for (const std::string& place : usual_slurm_conf_places()) {
    if (real_path(place) == real_path(conf.path)) return;
  }
  if (real_path(history.slurm_conf) == real_path(conf.path)) return;
  remarks.advise("the health script may not find " + conf.path + " until a prolog has run on this node",
                 "call it from a script that has: export SLURM_CONF=" + conf.path);
}

}  // namespace fabric_check
