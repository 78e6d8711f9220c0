// A temporary directory for a test's files.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace fabric_check {

class Scratch {
 public:
  Scratch() : path_(testing::TempDir() + "fabric-check-XXXXXX") { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

  // Returns the file's full path.
  std::string write(const std::string& name, const std::string& content = "") {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream{file} << content;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace fabric_check
