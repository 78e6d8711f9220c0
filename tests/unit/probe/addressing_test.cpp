#include <gtest/gtest.h>

#include "core/probe/datagram_port.hpp"
#include "core/probe/port_choice.hpp"
#include "core/probe/verbs/port_address.hpp"

namespace fabric_check {
namespace {

TEST(PortAddress, TheLongestOnesSurviveTheRoundTrip) {
  const std::string host = "fd00:1111:2222:3333:4444:5555:6666:7777";
  const std::string ud = "ud/" + host + "/bfff/fffffe/7fffffff";
  const std::string rc = "rc/" + host + "/bfff/fffffe/1000/ffffffff/ffffffff/ffffffffffffffff/7fffffff,11,fffffe";
  const std::string cm = "cm/" + host + "/ffff/ffffffffffffffff";
  EXPECT_EQ(to_text(parse_ud_address(ud).value_or(UdAddress{})), ud);
  EXPECT_EQ(to_text(parse_meter_address(rc).value_or(MeterAddress{})), rc);
  EXPECT_EQ(to_text(parse_cm_address(cm).value_or(CmAddress{})), cm);
  const std::string marked = "rc+h" + rc.substr(2);
  EXPECT_TRUE(parse_meter_address(marked).value_or(MeterAddress{}).at.needs_header);
  EXPECT_EQ(to_text(parse_meter_address(marked).value_or(MeterAddress{})), marked);
}

TEST(PortAddress, RefusesMalformedMulticastAndPrivilegedOnes) {
  EXPECT_TRUE(parse_ud_address("ud/::ffff:10.0.0.1/0/11/1"));
  for (const char* text :
       {"", "ud", "rc/fe80::1/1/11/1", "ud/fe80::1/1/11", "ud/fe80::1/1/11/1/1", "ud/n1/1/11/1", "ud/ff02::1/1/11/1",
        "ud/::ffff:224.0.0.1/0/11/1", "ud/fe80::1/c000/11/1", "ud/fe80::1/10001/11/1", "ud/fe80::1/1/ffffff/1",
        "ud/fe80::1/1/11/80000000", "ud/fe80::1/-1/11/1"}) {
    EXPECT_FALSE(parse_ud_address(text)) << text;
  }
  EXPECT_TRUE(parse_meter_address("rc/fe80::1/1/11/400/1/2000/0/0,12"));
  for (const char* text : {"rc/fe80::1/1/11/401/1/2000/0/0,12", "rc/fe80::1/1/11/2000/1/2000/0/0,12",
                           "rc/fe80::1/1/11/400/1/10/0/0,12", "rc/fe80::1/1/11/400/1/2000/0/0",
                           "rc/fe80::1/1/11/400/1/2000/0/0,ffffff", "rc/fe80::1/1/11/400/1/2000/0/80000000,12"}) {
    EXPECT_FALSE(parse_meter_address(text)) << text;
  }
  EXPECT_TRUE(parse_cm_address("cm/10.0.0.1/1/0"));
  for (const char* text : {"cm/10.0.0.1/0/0", "cm/10.0.0.1/10000/0", "cm/n1/1/0", "cm/255.255.255.255/1/0"}) {
    EXPECT_FALSE(parse_cm_address(text)) << text;
  }
}

TEST(PortChoice, FindsTheGidOfAKindOrTheBest) {
  Port port{.device = "mlx5_0", .fabric = Fabric::roce, .gids = {{0, GidKind::roce_v1}, {3, GidKind::roce_v2_ipv4}}};
  EXPECT_EQ(find_slots(port, {})->gid, 3);
  EXPECT_EQ(find_slots(port, {.gid_kind = GidKind::roce_v1})->gid, 0);
  EXPECT_EQ(find_slots(port, {.gid_kind = GidKind::roce_v2_ipv6})->gid, 3);
  port.gids.clear();
  EXPECT_EQ(find_slots(port, {}).error().detail, "mlx5_0:1 has no GID");
}

TEST(PortChoice, MatchesAPartitionWhateverTheMembershipAndPrefersFull) {
  const Port port{.device = "mlx5_0", .pkeys = {{0, 0xffff}, {1, 0x0002}, {2, 0x0003}, {5, 0x8003}}};
  EXPECT_EQ(find_slots(port, {})->pkey, 0);
  EXPECT_EQ(find_slots(port, {.pkey = 0x8002})->pkey, 1);
  EXPECT_EQ(find_slots(port, {.pkey = 0x0003})->pkey, 5);
  EXPECT_EQ(find_slots(port, {.pkey = 0x8004})->pkey, 0);
}

TEST(PortChoice, EachPortTakesItsOwnFirstFullPartition) {
  EXPECT_EQ(find_slots({.pkeys = {{0, 0x7fff}, {1, 0x800b}}}, {})->pkey, 1);
  EXPECT_EQ(find_slots({.pkeys = {{1, 0x800b}}}, {})->pkey, 1);
  EXPECT_EQ(find_slots({.pkeys = {{0, 0x7fff}, {1, 0x000b}}}, {})->pkey, 0);
}

}  // namespace
}  // namespace fabric_check
