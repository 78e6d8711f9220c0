// An RDMA card on the bus has no RDMA device.
#include <fmt/format.h>

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

// If the node has other RDMA ports, such a card may be a spare. A lost rail is found by comparing with other nodes.
void judge_cards(const Host& host, Report& report) {
  for (const std::string& address : host.inventory.driverless_cards) {
    report.add({.severity = warning_if(host.inventory.ports.empty()),
                .message = fmt::format("the RDMA card at PCI address {} has no RDMA device", address),
                .observed = "no RDMA device",
                .expected = "an RDMA device for each card",
                .remedy = "load its RDMA driver, and look in dmesg for firmware errors"});
  }
}

}  // namespace

constinit const Check checks::card_without_device{.code = "card-without-device", .on_host = judge_cards};

}  // namespace fabric_check
