#include "core/observe/libraries/settings_files.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "core/observe/libraries/settings_syntax.hpp"

namespace fabric_check {
namespace {

class SettingsFiles : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  [[nodiscard]] std::string path(const std::string& name) const {
    std::filesystem::create_directories(std::filesystem::path{root_ + name}.parent_path());
    return root_ + name;
  }
  void save(const std::string& name, const std::string& text) const { std::ofstream{path(name)} << text; }
  [[nodiscard]] LibrarySettings settings(Environment job = {}) const {
    job.emplace("HOME", root_ + "/home");
    return read_library_settings(job, root_);
  }

 private:
  std::string root_ = testing::TempDir() + "settings-XXXXXX";
};

TEST_F(SettingsFiles, TheUsersFileOutranksTheSites) {
  EXPECT_TRUE(settings().values.empty() && settings().unknown.empty());
  save("/etc/nccl.conf", "NCCL_IB_HCA==mlx5_0\nNCCL_NET=IB\n");
  save("/home/.nccl.conf", "# mine\nNCCL_IB_HCA=^mlx5_1\n");
  EXPECT_EQ(settings().values.at("NCCL_IB_HCA"), (FileSetting{"^mlx5_1", path("/home/.nccl.conf")}));
  EXPECT_EQ(settings().values.at("NCCL_NET").value, "IB");
  save("/other.conf", "NCCL_IB_HCA=mlx5_2");
  EXPECT_EQ(settings({{"NCCL_CONF_FILE", path("/other.conf")}}).values.at("NCCL_IB_HCA").value, "mlx5_2");
  EXPECT_EQ(settings({{"NCCL_CONF_FILE", "/other.conf"}}).values.at("NCCL_IB_HCA").value, "mlx5_2") << "in an image";
}

TEST_F(SettingsFiles, EachLibraryHasItsOwn) {
  save("/etc/ucx/ucx.conf", "UCX_NET_DEVICES=mlx5_0:1 ; why\n");
  save("/home/.openmpi/mca-params.conf", "btl_tcp_if_exclude = \"lo,ppp0\"\n");
  save("/etc/mvapich2.conf", "MV2_IBA_HCA = mlx5_1\n");
  save("/etc/libfabric.conf", "FI_PROVIDER=verbs\nNCCL_NET=Socket\n");
  save("/etc/rccl.conf", "NCCL_IB_HCA=mlx5_3\n");
  Environment values;
  for (const auto& [name, setting] : settings().values) values[name] = setting.value;
  EXPECT_EQ(values, (Environment{{"UCX_NET_DEVICES", "mlx5_0:1"},
                                 {"OMPI_MCA_btl_tcp_if_exclude", "lo,ppp0"},
                                 {"MV2_IBA_HCA", "mlx5_1"},
                                 {"FI_PROVIDER", "verbs"},
                                 {"NCCL_IB_HCA", "mlx5_3"}}));
}

TEST_F(SettingsFiles, WhatCannotBeReadIsNotKnown) {
  save("/etc/nccl.conf", std::string(max_settings_bytes + 1, '#'));
  ASSERT_EQ(mkfifo(path("/home/ucx.conf").c_str(), S_IRWXU), 0);
  save("/etc/mvapich2.conf", std::string{"M\0V\0", 4});
  const LibrarySettings read = settings();
  EXPECT_TRUE(read.unknown.at("NCCL_").starts_with(path("/etc/nccl.conf")));
  EXPECT_EQ(read.unknown.at("UCX_"), path("/home/ucx.conf") + ": not a regular file");
  EXPECT_TRUE(read.unknown.contains("MV2_"));
  EXPECT_FALSE(read.unknown.contains("FI_"));
}

TEST(SettingsSyntaxes, AFileFromAnotherEditorReadsTheSame) {
  for (const auto syntax : {SettingsSyntax::exact, SettingsSyntax::spaced, SettingsSyntax::sectioned}) {
    EXPECT_EQ(parse_settings("\xEF\xBB\xBFUCX_A=1\r\n\r\n#UCX_C=3\r\nUCX_B=2", syntax),
              (Environment{{"UCX_A", "1"}, {"UCX_B", "2"}}));
  }
}

TEST(SettingsSyntaxes, ASectionForSomeMachinesTellsNothingOfDevices) {
  const std::string section = "[Grace]\nCPU model=Grace\n";
  EXPECT_EQ(parse_settings(section + "UCX_REG_NONBLOCK_MEM_TYPES=host\n", SettingsSyntax::sectioned), Environment{});
  EXPECT_EQ(parse_settings(section + "UCX_NET_DEVICES=mlx5_0:1\n", SettingsSyntax::sectioned), std::nullopt);
}

}  // namespace
}  // namespace fabric_check
