#include <gtest/gtest.h>

#include "core/exchange/participant.hpp"

namespace fabric_check {
namespace {

// Each message takes it 50 ms, and by then another has come.
struct FloodedNode final : Machine, Channel {
  [[nodiscard]] Time now() const override { return clock; }
  Inspection inspect(const Plan& /*plan*/) override { return {}; }
  TcpProbe* tcp() override { return nullptr; }
  [[nodiscard]] std::string host_name() const override { return "n3"; }
  Settlement settle(const Choice& /*choice*/, const std::optional<std::vector<std::string>>& /*usable*/) override {
    return {};
  }
  std::unique_ptr<Meter> open_meter(const std::string& /*label*/, const Choice& /*choice*/) override { return {}; }
  std::vector<PortDetail> describe(const Choice& /*choice*/) override { return {}; }

  void send(int /*id*/, int /*rank*/, SharedMessage /*message*/) override {}
  std::optional<ChannelEvent> receive() override {
    if (waiting == 0) return std::nullopt;
    --waiting;
    clock += std::chrono::milliseconds{50};
    return std::make_shared<const Message>(Message{.kind = MessageKind::ask});
  }
  [[nodiscard]] int fd() const override { return -1; }

  Time clock;
  int waiting = 100;
};

TEST(Flood, ANodeGetsOnWithItsWorkBetweenMessages) {
  FloodedNode node;
  const Job job{.hosts = {"n1", "n2", "n3"}};
  Participant participant{job, 2, node, node, Timing{std::chrono::seconds{20}}, node.now()};
  const Time wake = participant.step();
  EXPECT_EQ(node.waiting, 98);
  EXPECT_EQ(wake, node.now());
  while (node.waiting > 0) participant.step();
  EXPECT_GT(participant.step(), node.now());
}

}  // namespace
}  // namespace fabric_check
