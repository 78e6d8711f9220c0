// Slurm's message tree, simulated: a send ends with a receipt, and nothing queues for a node that is not running.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "core/exchange/channel.hpp"
#include "tests/simulator/world.hpp"

namespace fabric_check::simulator {

// Sees every message that is sent.
using Tap = std::function<void(int from, int to, const Message& message)>;

class Post {
 public:
  Post(World& world, Tap tap);

  Channel& channel(int rank) { return mailboxes_[rank]; }
  void deliver(int rank, ChannelEvent event);
  [[nodiscard]] int sent() const { return sent_; }

 private:
  struct Mailbox : Channel {
    Mailbox(Post& owner, int own_rank) : post(owner), rank(own_rank) {}
    void send(int id, int to, SharedMessage message) override { post.send(rank, id, to, message); }
    std::optional<ChannelEvent> receive() override;
    [[nodiscard]] bool reports_losses() const override { return post.world_.cluster.messaging.reports_losses; }
    [[nodiscard]] int fd() const override { return 0; }

    Post& post;
    int rank;
    std::deque<ChannelEvent> events;
    Time busy_until;
  };

  void send(int from, int id, int to, const SharedMessage& message);

  World& world_;
  Tap tap_;
  std::vector<Mailbox> mailboxes_;
  int sent_ = 0;
};

}  // namespace fabric_check::simulator
