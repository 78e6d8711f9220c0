// The ways between GPUs and cards, on made-up PCI trees. tests/fabric/pci.bats runs the readers on a real kernel.
#include <linux/pci_regs.h>

#include <fstream>

#include "core/observe/hardware/gpu_reader.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

constexpr std::uint16_t redirection = PCI_ACS_SV | PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_UF;

// Four switches, each with a GPU, a card and a disk on three of its ports.
class GpuPathsOfAMachine : public testing::Test {
 protected:
  GpuPathsOfAMachine() {
    for (int place = 1; place <= 4; ++place) {
      add_function(gpu(place), "0x030200", "0x10de");
      add_function(card(place), "0x020700", "0x15b3");
      add_function(behind(place, 2), "0x010802", "0x144d");
      inventory.ports.push_back({.device = fmt::format("mlx5_{}", place), .pci_address = card(place).filename()});
    }
  }

  [[nodiscard]] std::filesystem::path behind(int place, int port) const {
    return fmt::format("{0}/sys/devices/pci0000:{1}0/0000:{1}0:01.0/0000:{1}1:00.0/0000:{1}2:0{2}.0/0000:{1}{3}:00.0",
                       tree.root(), place, port, 3 + port);
  }
  [[nodiscard]] std::filesystem::path gpu(int place) const { return behind(place, 0); }
  [[nodiscard]] std::filesystem::path card(int place) const { return behind(place, 1); }

  static void put(const std::filesystem::path& file, const std::string& bytes) {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream{file} << bytes;
  }

  void add_function(const std::filesystem::path& function, const std::string& kind, const std::string& vendor) const {
    put(function / "class", kind);
    put(function / "vendor", vendor);
    put(function / "iommu_group/type", "identity\n");
    const std::filesystem::path bus = tree.root() + "/sys/bus/pci/devices";
    std::filesystem::create_directories(bus);
    std::filesystem::create_symlink(function.lexically_relative(bus), bus / function.filename());
  }

  // The capability is second in its list. The first byte is one that a reader of text would trim.
  static void set_control(const std::filesystem::path& function, int capability, std::uint16_t control) {
    std::string registers(PCI_CFG_SPACE_EXP_SIZE, '\0');
    registers[0] = ' ';
    registers.replace(0x100, 4, {PCI_EXT_CAP_ID_ERR, 0, static_cast<char>(0x81), 0x14});
    registers.replace(
        0x148, 8,
        {static_cast<char>(capability), 0, 1, 0, 0x5f, 0, static_cast<char>(control), static_cast<char>(control >> 8)});
    put(function / "config", registers);
  }

  std::vector<Finding> findings(const std::vector<std::string>& lost = {}) {
    inventory.gpus = read_gpu_layout(tree.root(), inventory);
    std::vector<std::string> used;
    for (const Port& port : inventory.ports) {
      if (!contains(lost, port.label())) used.push_back(port.label());
    }
    return judge_gpu_paths(inventory, used, lost);
  }

  std::string named(const std::vector<std::string>& lost = {}) {
    std::vector<std::string> words;
    for (const Finding& finding : findings(lost)) words.emplace_back(trim(finding.code + " " + finding.port));
    return join(words, ", ");
  }

  Tree tree;
  Inventory inventory;
};

TEST_F(GpuPathsOfAMachine, AcsIsNamedOnlyOnTheWayBetweenAGpuAndItsCard) {
  EXPECT_EQ(named(), "");
  set_control(behind(1, 2).parent_path(), PCI_EXT_CAP_ID_ACS, redirection);
  set_control(card(1).parent_path().parent_path().parent_path(), PCI_EXT_CAP_ID_ACS, redirection);
  set_control(card(1).parent_path(), PCI_EXT_CAP_ID_ACS, PCI_ACS_SV);
  EXPECT_EQ(named(), "");
  set_control(card(2).parent_path(), PCI_EXT_CAP_ID_ACS, redirection);
  set_control(gpu(3).parent_path(), PCI_EXT_CAP_ID_ACS, redirection);
  EXPECT_EQ(named(), "acs-redirects mlx5_2:1, acs-redirects mlx5_3:1");
  EXPECT_EQ(findings().at(0).message,
            "traffic between mlx5_2:1 and GPU 0000:23:00.0 is sent round by the processor: ACS is on at 0000:22:01.0");
}

TEST_F(GpuPathsOfAMachine, ATranslatingIommuIsNamedUnlessTheCardHasAts) {
  put(card(4) / "iommu_group/type", "DMA-FQ\n");
  set_control(card(4).parent_path(), PCI_EXT_CAP_ID_ACS, redirection | PCI_ACS_DT);
  EXPECT_EQ(named(), "acs-redirects mlx5_4:1, iommu-translates mlx5_4:1");
  set_control(card(4), PCI_EXT_CAP_ID_ATS, PCI_ATS_CTRL_ENABLE);
  EXPECT_EQ(named(), "");
}

TEST_F(GpuPathsOfAMachine, AVirtualMachineGetsNoFinding) {
  set_control(card(2).parent_path(), PCI_EXT_CAP_ID_ACS, redirection);
  put(tree.root() + "/sys/class/dmi/id/sys_vendor", "Amazon EC2\n");
  put(tree.root() + "/sys/class/dmi/id/product_name", "g5.metal\n");
  EXPECT_EQ(named(), "acs-redirects mlx5_2:1");
  put(tree.root() + "/proc/cpuinfo", "flags\t\t: fpu hypervisor\n");
  EXPECT_EQ(named(), "");
  put(tree.root() + "/proc/cpuinfo", "Features\t: fp asimd\n");
  put(tree.root() + "/sys/class/dmi/id/product_name", "p6e-gb200.36xlarge\n");
  EXPECT_EQ(named(), "");
}

TEST_F(GpuPathsOfAMachine, RegistersThatAUserOrADeadDeviceGivesSayNothing) {
  put(card(1).parent_path() / "config", std::string(64, '\x1d'));
  put(card(1) / "config", std::string(64, '\x1d'));
  put(card(1) / "iommu_group/type", "DMA\n");
  put(card(2).parent_path() / "config", std::string(PCI_CFG_SPACE_EXP_SIZE, '\xff'));
  EXPECT_EQ(named(), "");
}

TEST_F(GpuPathsOfAMachine, AGpuThatHasLostItsCardIsNamedAndOneThatNeverHadOneIsNot) {
  EXPECT_EQ(findings({"mlx5_1:1", "mlx5_2:1"}).at(0).observed, "no card near GPUs 0000:13:00.0, 0000:23:00.0");
  inventory.ports.pop_back();
  EXPECT_EQ(findings().at(0).observed, "no card near GPU 0000:43:00.0");
  inventory.ports.pop_back();
  EXPECT_EQ(named(), "");
}

}  // namespace
}  // namespace fabric_check
