// A temporary tree of files, such as a machine's /sys, that is removed with its owner.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <system_error>

namespace fabric_check {

class Tree {
 public:
  using Files = std::map<std::string, std::string>;

  Tree() : root_(std::filesystem::temp_directory_path() / "fabric-check-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), root_);
  }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string path(const std::string& name) const { return root_ + "/" + name; }

  void directory(const std::string& name) const { std::filesystem::create_directories(path(name)); }
  // Ends the line, as sysfs does.
  void file(const std::string& name, const std::string& line) const { std::ofstream{vacate(name)} << line << '\n'; }
  void files(const std::string& folder, const Files& lines) const {
    for (const auto& [name, line] : lines) file(std::filesystem::path{folder} / name, line);
  }
  void link(const std::string& name, const std::string& target) const {
    std::filesystem::create_symlink(target, vacate(name));
  }
  void remove(const std::string& name) const { std::filesystem::remove_all(path(name)); }

  // Adds an Active 100 Gb/s port, and gives its folder.
  std::string port(const std::string& device, int number = 1, const std::string& link_layer = "InfiniBand") const {
    std::string folder = "sys/class/infiniband/" + device + "/ports/" + std::to_string(number);
    files(folder, {{"state", "4: ACTIVE"},
                   {"phys_state", "5: LinkUp"},
                   {"rate", "100 Gb/sec (4X EDR)"},
                   {"link_layer", link_layer}});
    return folder;
  }

 private:
  [[nodiscard]] std::filesystem::path vacate(const std::string& name) const {
    std::filesystem::path place = path(name);
    std::filesystem::create_directories(place.parent_path());
    std::filesystem::remove(place);
    return place;
  }

  std::string root_;
};

}  // namespace fabric_check
