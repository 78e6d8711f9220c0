#include "core/exchange/probing/echo_trial.hpp"

#include <gtest/gtest.h>

#include <set>

namespace fabric_check {
namespace {

// Nothing echoes, and an address without a route is still being resolved.
class RoutedPort final : public DatagramPort {
 public:
  explicit RoutedPort(std::set<std::string> routes) : routes_(std::move(routes)) {}

  [[nodiscard]] std::string address() const override { return "own"; }
  [[nodiscard]] std::size_t mtu() const override { return 1024; }
  [[nodiscard]] std::string fault() const override { return ""; }
  [[nodiscard]] int fd() const override { return -1; }
  std::optional<std::string> receive() override { return std::nullopt; }
  Sent send(const std::string& to, std::string_view /*datagram*/) override {
    return routes_.contains(to) ? Sent::done : Sent::resolving;
  }

 private:
  std::set<std::string> routes_;
};

// Two nodes whose ports each have a subnet of their own. `routes` has the rails that each port has a route to.
bool silence_counts(const std::vector<std::set<std::string>>& routes) {
  Inspection own;
  Card target;
  for (int rail = 0; rail < std::ssize(routes); ++rail) {
    const std::string name = std::to_string(rail);
    own.ports.push_back({{.index = rail, .fabric = Fabric::roce, .subnet = "own" + name, .position = rail},
                         std::make_unique<RoutedPort>(routes[rail])});
    target.ports.push_back(
        {.index = rail, .fabric = Fabric::roce, .subnet = "far" + name, .address = name, .position = rail});
  }
  EchoTrial trial{own, target, Fabric::roce};
  for (int volley = 0; volley < 8; ++volley) trial.ping(volley);
  return trial.ping(8);
}

TEST(EchoTrial, APortWithARouteDoesNotWaitForGuessesAtOtherRails) {
  EXPECT_TRUE(silence_counts({{"0"}, {"1"}, {"2"}}));
  EXPECT_TRUE(silence_counts({{"2"}, {"0"}, {"1"}}));
}

TEST(EchoTrial, SilenceDoesNotCountWhileEitherEndHasAPortWithoutARoute) {
  EXPECT_FALSE(silence_counts({{"0"}, {"1"}, {}}));
  EXPECT_FALSE(silence_counts({{"0"}, {"1"}, {"1"}}));
}

}  // namespace
}  // namespace fabric_check
