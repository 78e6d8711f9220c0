#include "core/step/hiding.hpp"

#include <gtest/gtest.h>

namespace fabric_check {
namespace {

PortStatus port_in(const std::string& device, int number = 1, PortState state = PortState::active,
                   Role role = Role::job, Fabric fabric = Fabric::ib) {
  return {.device = device, .number = number, .state = state, .fabric = fabric, .role = role};
}

Hosts hidden_of(std::vector<PortStatus> ports) {
  ports.push_back(port_in("good"));
  return devices_to_hide({.ports = ports, .usable = {"good:1", "dual:2"}});
}

TEST(Hiding, TakesOnlyADeviceWhoseActivePortsAreAllLeftOut) {
  EXPECT_EQ(hidden_of({port_in("dead")}), Hosts{"dead"});
  EXPECT_EQ(hidden_of({port_in("dead"), port_in("dead", 2)}), Hosts{"dead"});
  EXPECT_EQ(hidden_of({port_in("dead"), port_in("dead", 2, PortState::down)}), Hosts{"dead"});
  EXPECT_EQ(hidden_of({port_in("dual"), port_in("dual", 2)}), Hosts{});
  EXPECT_EQ(hidden_of({port_in("dead"), port_in("dead", 2, PortState::active, Role::other)}), Hosts{});
  EXPECT_EQ(hidden_of({port_in("down", 1, PortState::down)}), Hosts{});
  EXPECT_EQ(hidden_of({port_in("storage", 1, PortState::active, Role::other)}), Hosts{});
  EXPECT_EQ(hidden_of({port_in("efa", 1, PortState::active, Role::job, Fabric::efa)}), Hosts{});
}

TEST(Hiding, IsKeptFromANodeWhoseAutomountsWouldNotFollow) {
  const std::string root = "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n";
  EXPECT_FALSE(has_unshared_automounts(root + "40 22 0:35 / /home rw shared:20 - autofs auto.home rw\n"));
  EXPECT_FALSE(has_unshared_automounts(root + "40 22 0:35 / /home rw master:20 - autofs auto.home rw\n"));
  EXPECT_FALSE(has_unshared_automounts(root + "41 22 0:36 / /tmp rw - tmpfs tmpfs rw\n"));
  EXPECT_TRUE(has_unshared_automounts(root + "40 22 0:35 / /home rw - autofs auto.home rw\n"));
}

}  // namespace
}  // namespace fabric_check
