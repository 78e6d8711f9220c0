// A member's end of srun's streams. Slurm lets only the step's own tasks and its srun write to these streams.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "core/base/system/clock.hpp"
#include "core/base/system/poller.hpp"
#include "core/exchange/channel.hpp"
#include "core/exchange/streams/frames.hpp"

namespace fabric_check {

// The line or lines that carry one message.
std::string frames_of(int from, int to, const Message& message);

// Tells the hub that this member has started, and waits until all members have. Returns false if the hub has gone, or
// if the deadline passes.
bool await_other_members(int rank, int input, int output, Time deadline);

class StreamChannel : public Channel {
 public:
  // A thread reads `input`, because one task that stopped reading would block srun's input for all tasks. That thread
  // calls `at_end` when the hub has gone.
  StreamChannel(int rank, int nodes, int input, int output, std::function<void()> at_end);

  void send(int id, int rank, SharedMessage message) override;
  std::optional<ChannelEvent> receive() override;
  [[nodiscard]] int fd() const override { return inbox_->poller.fd(); }

 private:
  struct Inbox {
    std::mutex mutex;
    std::deque<ChannelEvent> events;
    Poller poller;

    void add(ChannelEvent event);
  };

  static void read_to_end(int rank, int nodes, int input, Inbox& inbox);

  int rank_;
  int output_;
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
};

}  // namespace fabric_check
