#include <gtest/gtest.h>

#include <regex>
#include <set>

#include "core/base/system/files.hpp"
#include "core/stacks/correct.hpp"

namespace fabric_check {
namespace {

using VariableNames = std::set<std::string>;

VariableNames variables_in(const std::string& path, const std::string& before, const std::string& after) {
  const std::string text = read_file(path, std::size_t{1} << 20).value();
  const std::regex pattern{
      before + "((?:MV2|MVP|I_MPI|FI|PSM3|UCX|OMPI|NCCL|GLOO|DAT|NVSHMEM|PSM2|HFI|PRTE|MPIR|MC|OFI|MELLANOX)_\\w+)" +
      after};
  VariableNames names;
  for (std::sregex_iterator match{text.begin(), text.end(), pattern}; match != std::sregex_iterator{}; ++match) {
    names.insert((*match)[1]);
  }
  return names;
}

VariableNames declared_variables() {
  VariableNames names;
  for (const std::string_view name : transport_variables()) names.emplace(name);
  return names;
}

TEST(Variables, TheListHoldsAllThatTheRulesName) {
  VariableNames named;
  named.merge(variables_in(SOURCE_DIR "/core/model/fabric.hpp", "\"", "\""));
  named.merge(variables_in(SOURCE_DIR "/core/stacks/frame/paths.hpp", "\"", "\""));
  for (const std::string& file : list_directory(SOURCE_DIR "/core/stacks")) {
    if (file != "variables.cpp" && file != "frame")
      named.merge(variables_in(SOURCE_DIR "/core/stacks/" + file, "\"", "\""));
  }
  EXPECT_EQ(named, declared_variables());
  EXPECT_FALSE(is_transport_variable("PATH"));
}

TEST(Variables, TheManualHasARowForEach) {
  EXPECT_EQ(variables_in(SOURCE_DIR "/docs/variables.md", "\n\\| `", "` \\|"), declared_variables());
}

}  // namespace
}  // namespace fabric_check
