#include "core/report/sharing/shared_test.hpp"

#include <fmt/format.h>

#include <regex>
#include <set>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/observe/sysfs/interfaces.hpp"
#include "core/report/json.hpp"

namespace fabric_check {
namespace {

// Their words hold names that are not known here: of other hosts, of switches, or of a user's folders.
bool may_name_strangers(const Finding& finding) {
  return checks::name_wrong.made(finding) || checks::name_unresolved.made(finding) ||
         checks::switch_suspect.made(finding) || checks::cables_swapped.made(finding) ||
         checks::check_incomplete.made(finding);
}

// A folder outside the system's own may be named after its user or their project.
std::string without_folders(const std::string& words) {
  static const std::regex folders{R"((^|[\s=:,'"(])/(?!(?:etc|dev|sys|proc|usr)/)[^\s:,'")]*/)"};
  return std::regex_replace(printable(words), folders, "$1.../");
}

// The targets, and then their partners.
Hosts all_hosts_in(const TestResults& results) {
  Hosts hosts = results.hosts;
  std::set<std::string> seen{hosts.begin(), hosts.end()};
  for (const TestedGroup& group : results.groups) {
    for (const std::string& host : group.hosts) {
      if (seen.insert(host).second) hosts.push_back(host);
    }
  }
  return hosts;
}

std::string disguised_result(TestResults results, Disguise& disguise) {
  std::copy_n(disguise.hosts().begin(), results.hosts.size(), results.hosts.begin());
  for (auto& [finding, ranks] : results.verdict.findings) {
    for (std::string* words : {&finding.message, &finding.observed, &finding.expected, &finding.remedy})
      *words = may_name_strangers(finding) ? "" : disguise.without_names(without_folders(*words));
  }
  for (MeasuredPort& port : results.verdict.measured) {
    port.detail.serial.clear();
    port.detail.far_end = {};
  }
  const std::string json = test_json(results, 0);
  std::string disguised;
  // A firmware version such as 218.0.219.13 looks like an address.
  for (const std::string_view line : split(json, '\n'))
    disguised +=
        (trim(line).starts_with(R"("firmware":)") ? std::string{line} : disguise.without_addresses(line)) + "\n";
  return disguised;
}

std::string disguised_content(const Recording& snapshot, const std::string& path, Disguise& disguise) {
  const std::string& content = snapshot.entries.at(path).content;
  const std::size_t slash = path.rfind('/') + 1;
  const std::string name = path.substr(slash);
  if (name == "fw_ver" || name == "qspi_blob_version") return content;
  if (name == "boot_id") return "0\n";
  // A description begins with the host's own name, and some drivers give it as the adapter's type too.
  const auto description = snapshot.entries.find(path.substr(0, slash) + "node_desc");
  const bool describes = description != snapshot.entries.end() && description->second.content == content;
  if (describes && (name == "node_desc" || name == "hca_type"))
    return content.starts_with("Software iWARP") ? "Software iWARP\n" : "\n";
  if (path.starts_with("sys/") || path == manifest_file) return disguise.without_addresses(content);
  // A comment may say anything, and a driver's version names the host that built it.
  std::string text;
  for (const std::string_view line : split(content, '\n')) {
    const bool names_builder = line.find('@') != std::string_view::npos;
    text.append(line.substr(0, line.find_first_of(names_builder ? "#(" : "#"))).push_back('\n');
  }
  return disguise.without_addresses(disguise.without_names(text));
}

std::string timing_lines(const TestResults& results) {
  std::string text;
  for (const TestedGroup& group : results.groups)
    text +=
        fmt::format("{} nodes: {} in {:.2f} s\n", group.hosts.size(), name_of(group.verdict.outcome), group.seconds);
  return text;
}

}  // namespace

Hosts nodes_to_capture(const TestResults& results) {
  Hosts chosen;
  for (const Outcome outcome : {Outcome::failed, Outcome::warning, Outcome::ok, Outcome::unknown}) {
    for (const auto& [settlement, ranks] : results.verdict.nodes) {
      const std::vector<int> places = ranks.list();
      const auto first = std::ranges::find_if(places, [&](int place) { return results.outcomes[place] == outcome; });
      if (first != places.end() && chosen.size() < most_shared_snapshots) chosen.push_back(results.hosts[*first]);
    }
  }
  return chosen;
}

Recording shared_files(const SharedTest& test, std::seed_seq& secret_seed) {
  Disguise disguise{all_hosts_in(test.results), secret_seed};
  Recording files;
  files.entries["result.json"] = {Recording::Kind::file, disguised_result(test.results, disguise)};
  files.entries["timings.txt"] = {Recording::Kind::file, timing_lines(test.results)};
  files.entries["versions.txt"] = {Recording::Kind::file, disguise.without_names(join(test.versions, "\n")) + "\n"};
  for (const auto& [host, snapshot] : test.snapshots) {
    const std::string folder = disguise.without_names(host);
    files.entries[folder] = {};
    for (const auto& [path, entry] : snapshot.entries) {
      files.entries[folder + "/" + disguise.without_addresses(path)] = {
          entry.kind, entry.kind == Recording::Kind::file ? disguised_content(snapshot, path, disguise)
                                                          : disguise.without_addresses(entry.content)};
    }
  }
  return files;
}

}  // namespace fabric_check
