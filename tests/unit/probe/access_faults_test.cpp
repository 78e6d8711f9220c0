#include "core/probe/access_faults.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <thread>

#include "core/probe/load/rc_meter.hpp"
#include "core/probe/open_port.hpp"

namespace fabric_check {
namespace {

TEST(AccessFaults, RootOnlyMeansThatNoOrdinaryUserCould) {
  EXPECT_TRUE(is_root_only({.mode = S_IFCHR | 0600}));
  EXPECT_TRUE(is_root_only({.mode = S_IFCHR | 0660}));
  EXPECT_TRUE(is_root_only({.mode = S_IFCHR | 0644}));
  EXPECT_TRUE(is_root_only({.mode = S_IFCHR | 0640, .group = 110}));
  EXPECT_TRUE(is_root_only({.mode = S_IFDIR | 0744}));
  EXPECT_FALSE(is_root_only({.mode = S_IFCHR | 0666}));
  EXPECT_FALSE(is_root_only({.mode = S_IFCHR | 0660, .group = 110}));
  EXPECT_FALSE(is_root_only({.mode = S_IFCHR | 0600, .owner = 1000}));
  EXPECT_FALSE(is_root_only({.mode = S_IFCHR | 0660, .has_acl = true}));
  EXPECT_FALSE(is_root_only({.mode = S_IFDIR | 0711}));
}

TEST(AccessFaults, AMissingDeviceFileIsEverybodysFault) {
  EXPECT_FALSE(file_closed_to_users({.device = "mlx5_0", .device_file = "/dev/null"}));
  EXPECT_FALSE(file_closed_to_caller({.device = "mlx5_0", .device_file = "/dev/null"}, {}));
  for (const std::string file : {"", "/dev/null/uverbs0", "/no/such/uverbs0"}) {
    const Port port{.device = "mlx5_0", .device_file = file};
    for (const AccessError& error : {file_closed_to_users(port).value_or(AccessError{}), open_port(port, {}).error(),
                                     open_meter(port, {}).error()}) {
      EXPECT_EQ(error.fault, AccessFault::file_missing);
      EXPECT_TRUE(error.everybody);
      EXPECT_NE(error.detail.find(file.empty() ? port.device : file), std::string::npos) << error.detail;
    }
  }
  EXPECT_EQ(closed_to_users("/etc/passwd").value_or(AccessError{}).detail, "/etc/passwd is not a device");
}

TEST(AccessFaults, TheErrorOfOpenTellsModeFromCgroup) {
  const AccessError mode = explain_open_failure("/dev/null", EACCES);
  EXPECT_EQ(mode.fault, AccessFault::mode);
  EXPECT_TRUE(mode.detail.starts_with("/dev/null has mode 0666 and owner ")) << mode.detail;
  EXPECT_FALSE(mode.everybody);
  const AccessError cgroup = explain_open_failure("/dev/null", EPERM);
  EXPECT_EQ(cgroup.fault, AccessFault::cgroup);
  EXPECT_FALSE(cgroup.everybody);
  EXPECT_EQ(explain_open_failure("/dev/null", EMFILE).fault, AccessFault::other);
}

TEST(AccessFaults, MemlockNeedsBothTheErrorAndASmallLimit) {
  const AccessError error = explain_failed_call("ibv_reg_mr", ENOMEM, 65536);
  EXPECT_EQ(error.fault, AccessFault::memlock);
  EXPECT_EQ(error.detail, "ibv_reg_mr, under a locked-memory limit of 64 KiB");
  EXPECT_EQ(explain_failed_call("", EPERM, 0).fault, AccessFault::memlock);
  EXPECT_EQ(explain_failed_call("", ENOMEM, UINT64_MAX).fault, AccessFault::other);
  EXPECT_EQ(explain_failed_call("", EINVAL, 65536).fault, AccessFault::other);
}

TEST(AccessFaults, TellsAMissingProviderFromOneOfAnotherAbi) {
  const Port port{.device = "mlx5_1", .driver = "mlx5_core"};
  const std::string unloaded = "libibverbs: Warning: couldn't load driver 'libmlx5-rdmav34.so': ";
  const std::string kernel =
      "libibverbs: Warning: Driver mlx5 does not support the kernel ABI of 2 (supports 1 to 1) for device "
      "/sys/class/infiniband/";
  struct Case {
    std::string complaints;
    std::vector<std::string> installed;
    AccessFault fault;
    std::string named;
  };
  for (const Case& one : std::vector<Case>{
           {"", {"libmlx4-rdmav34.so"}, AccessFault::library_missing, "libmlx5-rdmav"},
           {unloaded + "No such file or directory\n", {}, AccessFault::library_missing, "libmlx5-rdmav"},
           {"", {"libmlx5-rdmav34.so"}, AccessFault::library_missing, "mlx5.driver"},
           {kernel + "mlx5_10\n", {}, AccessFault::library_missing, "libmlx5-rdmav"},
           {kernel + "mlx5_1\n", {}, AccessFault::library_abi, "kernel ABI of 2"},
           {unloaded + "No such file or directory\n", {"libmlx5-rdmav25.so"}, AccessFault::library_abi, "rdmav25"},
           {unloaded + "version `IBVERBS_PRIVATE_25' not found\n", {}, AccessFault::library_abi, "PRIVATE_25"},
       }) {
    const AccessError error = explain_unlisted_device(port, one.complaints, one.installed);
    EXPECT_EQ(error.fault, one.fault) << error.detail;
    EXPECT_NE(error.detail.find(one.named), std::string::npos) << error.detail;
  }
}

TEST(AccessFaults, TheMeterNamesAFabricThatItCannotMeasure) {
  EXPECT_EQ(open_meter({.device = "efa_0", .fabric = Fabric::efa}, {}).error().detail,
            "efa_0:1: bandwidth is not measured on efa");
}

TEST(QuietLibraries, KeepsOnlyItsOwnThreadsOutput) {
  testing::internal::CaptureStderr();
  {
    const QuietLibraries quiet;
    std::fputs("kept\n", stderr);
    std::thread{[] { std::fputs("another thread\n", stderr); }}.join();
  }
  std::fputs("afterwards\n", stderr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "another thread\nafterwards\n");
  EXPECT_TRUE(QuietLibraries::complaints().ends_with("kept\n"));
}

}  // namespace
}  // namespace fabric_check
