// DCB settings, from answers that are laid out as the kernel's dcbnl_ieee_fill() does.
#include "core/observe/hardware/queue_settings.hpp"

#include <gtest/gtest.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

namespace fabric_check {
namespace {

std::string raw(const auto& value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

std::string attribute(std::uint16_t type, const std::string& payload) {
  std::string bytes = raw(nlattr{static_cast<std::uint16_t>(NLA_HDRLEN + payload.size()), type}) + payload;
  bytes.resize(NLA_ALIGN(bytes.size()));
  return bytes;
}

std::string dscp_rule(int dscp, int priority, std::uint8_t selector = IEEE_8021QAZ_APP_SEL_DSCP) {
  return attribute(DCB_ATTR_IEEE_APP,
                   raw(dcb_app{selector, static_cast<std::uint8_t>(priority), static_cast<std::uint16_t>(dscp)}));
}

std::string dcb_answer(std::uint8_t paused, const std::string& rules) {
  const std::string ieee = attribute(DCB_ATTR_IEEE_ETS, raw(ieee_ets{})) +
                           attribute(DCB_ATTR_IEEE_PFC, raw(ieee_pfc{.pfc_cap = 8, .pfc_en = paused})) +
                           attribute(DCB_ATTR_IEEE_APP_TABLE, rules);
  const std::string body =
      raw(dcbmsg{.cmd = DCB_CMD_IEEE_GET}) + attribute(DCB_ATTR_IFNAME, "eth1") + attribute(DCB_ATTR_IEEE, ieee);
  return raw(nlmsghdr{static_cast<std::uint32_t>(NLMSG_HDRLEN + body.size()), RTM_GETDCB}) + body;
}

TEST(QueueSettings, FlowControlAndDscpAreToldInWords) {
  EXPECT_EQ(parse_queue_settings(dcb_answer(0, "")), (QueueSettings{"no priority", "none"}));
  EXPECT_EQ(parse_queue_settings(
                dcb_answer(0x48, dscp_rule(48, 6) + dscp_rule(26, 3) + dscp_rule(4791, 5, IEEE_8021QAZ_APP_SEL_DGRAM))),
            (QueueSettings{"priority 3, 6", "26 to 3, 48 to 6"}));
  std::string whole;
  for (int dscp = 0; dscp < 64; ++dscp) whole += dscp_rule(dscp, dscp == 26 ? 5 : dscp / 8);
  EXPECT_EQ(parse_queue_settings(dcb_answer(8, whole)).dscp, "the usual table, 26 to 5");
}

TEST(QueueSettings, ACutAnswerOrAnInterfaceWithoutThemGivesNothing) {
  const std::string answer = dcb_answer(8, dscp_rule(26, 3));
  for (std::size_t size = 0; size < answer.size(); ++size)
    EXPECT_EQ(parse_queue_settings(answer.substr(0, size)), QueueSettings{});
  EXPECT_EQ(read_queue_settings("lo"), QueueSettings{});
  EXPECT_EQ(read_queue_settings("none-such"), QueueSettings{});
}

}  // namespace
}  // namespace fabric_check
