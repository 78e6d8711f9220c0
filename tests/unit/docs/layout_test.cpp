// The rules of the source tree, which docs/architecture.md explains.
#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "core/base/system/files.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

using Sources = std::map<std::string, std::string>;  // Texts, by path.
using Breaches = std::vector<std::string>;

constexpr std::size_t max_files_in_folder = 25;

// A file may include those of its own layer and of the layers before it.
constexpr std::array layers{"core/base/",   "core/model/",  "core/observe/", "core/probe/",    "core/checks/",
                            "core/decide/", "core/stacks/", "core/policy/",  "core/exchange/", "core/store/",
                            "core/report/", "core/site/",   "core/watch/",   "core/node/",     "core/step/",
                            "core/duties/", "spank/",       "spank/plugin/", "spank/slurm/",   "spank/helper/",
                            "spank/step/",  "spank/hooks/", "spank/admin/",  "spank/watch/",   "spank/cli/"};

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

std::optional<std::size_t> layer_of(const std::string& path) {
  const std::size_t second_slash = path.find('/', path.find('/') + 1);
  const std::string top = second_slash == std::string::npos ? folder_of(path) : path.substr(0, second_slash + 1);
  const auto* const found = std::find(layers.begin(), layers.end(), top);
  return found == layers.end() ? std::nullopt : std::optional<std::size_t>{found - layers.begin()};
}

Sources product_sources() {
  Sources sources;
  for (const char* top : {SOURCE_DIR "/core", SOURCE_DIR "/spank"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{top}) {
      if (entry.is_directory() || entry.path().filename() == "CMakeLists.txt") continue;
      sources[entry.path().lexically_relative(SOURCE_DIR)] = read_file(entry.path(), 1 << 20).value();
    }
  }
  return sources;
}

Breaches includes_against_the_flow(const Sources& sources) {
  Breaches breaches;
  for (const auto& [path, text] : sources) {
    const auto own = layer_of(path);
    if (!own) breaches.push_back(path + " is in no layer");
    for (const std::string_view line : split(text, '\n')) {
      if (path.starts_with("core/") && line.starts_with("#include <slurm/")) breaches.push_back(path + " knows Slurm");
      const auto quoted = after_prefix(line, "#include \"");
      if (!quoted || !own) continue;
      const std::string header{quoted->substr(0, quoted->find('"'))};
      if (layer_of(header).value_or(layers.size()) > *own) breaches.push_back(join({path, header}, " includes "));
    }
  }
  return breaches;
}

Breaches crowded_folders(const Sources& sources) {
  std::map<std::string, std::size_t> counts;
  Breaches breaches;
  for (const auto& [path, text] : sources) {
    if (++counts[folder_of(path)] == max_files_in_folder + 1) breaches.push_back(folder_of(path));
  }
  return breaches;
}

// `name` alone, and not as the end of a longer one.
Breaches files_that_call(const Sources& sources, const std::string& name) {
  Breaches paths;
  for (const auto& [path, text] : sources) {
    const auto calls = [&text = text, &name](char before) {
      return text.find(before + name + "(") != std::string::npos;
    };
    if (calls(' ') || calls('(') || calls(':')) paths.push_back(path);
  }
  return paths;
}

TEST(Layout, IncludesRunOneWay) {
  EXPECT_EQ(includes_against_the_flow(product_sources()), Breaches{});
  const Sources wrong{{"core/probe/ofi/a.cpp", "#include \"core/base/text.hpp\"\n#include \"core/stacks/ucx.hpp\"\n"},
                      {"core/policy/b.cpp", "#include <slurm/slurm.h>\n"},
                      {"core/misc/c.cpp", ""}};
  EXPECT_EQ(includes_against_the_flow(wrong),
            (Breaches{"core/misc/c.cpp is in no layer", "core/policy/b.cpp knows Slurm",
                      "core/probe/ofi/a.cpp includes core/stacks/ucx.hpp"}));
}

TEST(Layout, NoFolderHasMoreThan25Files) {
  Sources sources = product_sources();
  EXPECT_EQ(crowded_folders(sources), Breaches{});
  for (std::size_t i = 0; i <= max_files_in_folder; ++i) sources["core/full/" + std::to_string(i)];
  EXPECT_EQ(crowded_folders(sources), Breaches{"core/full/"});
}

// The plugin's call is in srun's first hook, before that has threads.
TEST(Layout, TheEnvironmentIsChangedOnlyThroughItsGuard) {
  const Sources sources = product_sources();
  const std::string guard = "core/base/system/own_environment.cpp";
  EXPECT_EQ(files_that_call(sources, "setenv"), Breaches{guard});
  EXPECT_EQ(files_that_call(sources, "unsetenv"), (Breaches{guard, "spank/plugin/option.cpp"}));
  EXPECT_EQ(files_that_call(sources, "putenv"), Breaches{});
}

// What docs/architecture.md says of the way to a drain.
TEST(Layout, ThereIsOneWayToADrain) {
  const Sources sources = product_sources();
  EXPECT_EQ(files_that_call(sources, "controller_.drain_node"), Breaches{"core/policy/drains/draining.cpp"});
  EXPECT_EQ(files_that_call(sources, "drain_node"),
            (Breaches{"core/policy/controller.hpp", "spank/hooks/slurm_controller.cpp", "spank/slurm/nodes.cpp",
                      "spank/slurm/nodes.hpp"}));
}

}  // namespace
}  // namespace fabric_check
