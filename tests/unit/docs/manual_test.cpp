// The manual lists what the product has, and nothing else.
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <set>
#include <string>

#include "core/base/system/files.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/store/config_file.hpp"

namespace fabric_check {
namespace {

// A multiset, so that a name listed twice fails too.
using ListedNames = std::multiset<std::string>;

constexpr const char* first_column = "\n\\| `([^`]+)` \\|";

// What the pattern's group matches in a page of docs/.
ListedNames listed_in(const std::string& page, const char* pattern) {
  const std::string text = read_file(SOURCE_DIR "/docs/" + page, std::size_t{1} << 20).value();
  const std::regex expression{pattern};
  ListedNames names;
  for (std::sregex_iterator match{text.begin(), text.end(), expression}; match != std::sregex_iterator{}; ++match) {
    names.insert((*match)[1]);
  }
  return names;
}

// The parser names the valid keys of each table when it meets an unknown one.
ListedNames accepted_keys() {
  constexpr std::string_view lead = "valid keys: ";
  ListedNames keys;
  for (const char* text :
       {"stray = 1", "[[nodes]]\nstray = 1", "[[nodes]]\nexpect = { stray = 1 }", "[[partitions]]\nstray = 1"}) {
    const Result<Config> config = parse_config(text, "settings", "n1");
    const std::string error = config ? "" : config.error();
    const std::size_t start = error.find(lead);
    if (start == std::string::npos) {
      ADD_FAILURE() << "no list of keys for: " << text;
      continue;
    }
    for (const std::string_view key : split(std::string_view{error}.substr(start + lead.size()), ',')) {
      if (!keys.contains(std::string{trim(key)})) keys.emplace(trim(key));
    }
  }
  return keys;
}

TEST(Manual, HasOneRowForEachFindingCode) {
  ListedNames codes;
  for (const Check* check : all_checks()) codes.emplace(check->code);
  EXPECT_EQ(listed_in("findings.md", first_column), codes);
}

TEST(Manual, SaysWhichFindingsCanDrain) {
  ListedNames draining;
  for (const Check* check : all_checks()) {
    if (check->drain) draining.emplace(check->code);
  }
  EXPECT_EQ(listed_in("findings.md", "\n\\| `([^`]+)` \\|.*\\| yes[^|]*\\|"), draining);
  ListedNames on_request;
  for (const Check* check : all_checks()) {
    if (check->drain_on_request) on_request.emplace(check->code);
  }
  EXPECT_EQ(listed_in("findings.md", "\n\\| `([^`]+)` \\|.*\\| on request \\|"), on_request);
}

TEST(Manual, MentionsOnlyRealFindingCodes) {
  const ListedNames mentioned = listed_in("findings.md", "`([a-z]+(?:-[a-z]+)+)`");
  EXPECT_FALSE(mentioned.empty());
  for (const std::string& name : mentioned) EXPECT_NE(find_check(name), nullptr) << name;
}

TEST(Manual, ItsExampleOfACheckIsARealOne) {
  const std::string source = read_file(SOURCE_DIR "/core/checks/host/ptrace_restricted.cpp", 1 << 20).value();
  EXPECT_EQ(listed_in("architecture.md", "```cpp\n([^`]+)```"), ListedNames{source});
}

TEST(Manual, NamesOnlyFilesThatExist) {
  const auto expect_files = [](const char* page, const char* pattern, const std::string& folder) {
    const ListedNames paths = listed_in(page, pattern);
    EXPECT_FALSE(paths.empty()) << page;
    for (const std::string& path : paths) EXPECT_TRUE(std::filesystem::exists(folder + path)) << path;
  };
  expect_files("architecture.md", "`((?:core|spank|tests)/[\\w./]*)`", SOURCE_DIR "/");
  expect_files("promises.md", "`((?:unit|cluster|fabric)/[\\w./]*)`", SOURCE_DIR "/tests/");
}

// As a page's reader makes it of a heading.
std::string anchor_of(const std::string& heading) {
  std::string anchor = lower_case(heading);
  std::erase_if(anchor, [](char c) { return std::isalnum(c) == 0 && c != ' ' && c != '-' && c != '_'; });
  std::ranges::replace(anchor, ' ', '-');
  return anchor;
}

bool leads_somewhere(const std::string& page, const std::string& link) {
  const std::size_t hash = link.find('#');
  const std::string file =
      hash == 0 ? page : (std::filesystem::path{page}.parent_path() / link.substr(0, hash)).string();
  if (!std::filesystem::exists(SOURCE_DIR "/docs/" + file)) return false;
  return hash == std::string::npos || std::ranges::any_of(listed_in(file, "\n#+ ([^\n]+)"), [&](const auto& heading) {
           return anchor_of(heading) == link.substr(hash + 1);
         });
}

TEST(Manual, EveryLinkLeadsToAFileAndAHeading) {
  std::vector<std::string> pages{"../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md", "../SECURITY.md"};
  for (const auto& entry : std::filesystem::directory_iterator{SOURCE_DIR "/docs"}) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path().filename());
  }
  for (const std::string& page : pages) {
    for (const std::string& link : listed_in(page, R"(\]\(([^):]+)\))"))
      EXPECT_TRUE(leads_somewhere(page, link)) << page << ": " << link;
  }
  EXPECT_FALSE(leads_somewhere("status.md", "queue.md#no-such-heading"));
}

TEST(Manual, HasOneEntryForEachSetting) {
  EXPECT_EQ(listed_in("configuration.md", first_column), accepted_keys());
  EXPECT_EQ(listed_in("man/fabric-check.toml.5", "\n\\.TP\n\\.B (\\w+)"), accepted_keys());
}

TEST(Manual, ShowsAValidConfiguration) {
  const ListedNames examples = listed_in("configuration.md", "```toml\n([^`]+)```");
  EXPECT_FALSE(examples.empty());
  for (const std::string& example : examples) {
    const Result<Config> config = parse_config(example, "configuration.md", "gpu001");
    EXPECT_TRUE(config) << config.error();
  }
}

}  // namespace
}  // namespace fabric_check
