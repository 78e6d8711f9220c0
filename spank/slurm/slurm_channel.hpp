// Messages over Slurm's own tree: the peer's slurmd authenticates the sender, and connects to a socket as that user.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "core/base/system/inbox.hpp"
#include "core/base/system/poller.hpp"
#include "core/exchange/channel.hpp"

namespace fabric_check {

// One message, to a socket on that node. It may block for many seconds.
bool forward_to_node(const std::string& host, std::string socket_path, const std::string& payload);

bool slurmd_reports_losses();

class SlurmChannel : public Channel {
 public:
  // Listens at once, and throws if it cannot. It starts no thread, and needs no libslurm, until the first send.
  SlurmChannel(const Hosts& hosts, int rank, std::function<std::string(int)> socket_of, std::string nonce);

  void send(int id, int rank, SharedMessage message) override;
  std::optional<ChannelEvent> receive() override;
  [[nodiscard]] bool reports_losses() const override { return slurmd_reports_losses(); }
  [[nodiscard]] int fd() const override { return poller_.fd(); }

 private:
  const Hosts& hosts_;
  std::function<std::string(int)> socket_of_;
  std::string nonce_;
  Poller poller_;
  Inbox inbox_;
  std::map<int, std::future<bool>> sends_;
  std::list<ChannelEvent> events_;
};

}  // namespace fabric_check
