#include "core/observe/sysfs/snapshot.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/observe/hardware/gpu_reader.hpp"
#include "core/observe/sysfs/counters.hpp"
#include "core/observe/sysfs/interfaces.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"

namespace fabric_check {
namespace {

constexpr mode_t snapshot_file_mode = 0644;
constexpr auto tar_time_limit = std::chrono::seconds{60};

// It has a plain name, at the top or in a directory of the recording.
bool stays_inside(const Recording& recording, const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const std::string name = path.substr(slash + 1);
  if (name.empty() || name == "." || name == ".." || name.find('\0') != std::string::npos) return false;
  if (slash == std::string::npos) return true;
  const auto parent = recording.entries.find(path.substr(0, slash));
  return parent != recording.entries.end() && parent->second.kind == Recording::Kind::directory;
}

Result<> stage_entry(const std::string& path, const Recording::Entry& entry) {
  if (entry.kind == Recording::Kind::directory) return make_directories(path);
  if (entry.kind == Recording::Kind::file) return replace_file(path, entry.content, snapshot_file_mode);
  if (symlink(entry.content.c_str(), path.c_str()) != 0) return system_failure(path);
  return {};
}

Result<std::string> pack_recording(const Recording& recording, const std::string& stage) {
  std::vector<std::string> command{access("/usr/bin/tar", X_OK) == 0 ? "/usr/bin/tar" : "/bin/tar",
                                   "-czf",
                                   "-",
                                   "--owner=0",
                                   "--group=0",
                                   "--numeric-owner",
                                   "-C",
                                   stage,
                                   "--"};
  const std::string prefix = stage + "/";
  // Links come last, so that nothing is written through one.
  for (const bool links : {false, true}) {
    for (const auto& [path, entry] : recording.entries) {
      if ((entry.kind == Recording::Kind::link) != links) continue;
      if (auto staged = stage_entry(prefix + path, entry); !staged) return tl::unexpected(staged.error());
      if (path.find('/') == std::string::npos) command.push_back(path);
    }
  }
  auto tar = Child::spawn(command, {"PATH=/usr/bin:/bin"});
  if (!tar) return tl::unexpected(tar.error());
  return tar->finish(Clock::now() + tar_time_limit).map_error([](const std::string& how) {
    return "tar " + how + " (it needs gzip)";
  });
}

Result<std::string> archive_recording(const Recording& recording) {
  const char* configured = std::getenv("TMPDIR");
  const std::string scratch = configured != nullptr && *configured != '\0' ? configured : "/tmp";
  std::string stage = scratch + "/fabric-check-XXXXXX";
  if (mkdtemp(stage.data()) == nullptr) return system_failure("cannot make a directory in " + scratch);
  auto archive = pack_recording(recording, stage);
  std::error_code ignored;
  std::filesystem::remove_all(stage, ignored);
  return archive;
}

}  // namespace

Result<Recording> record_snapshot(const std::string& root, const std::vector<std::string>& files) {
  Recording recording;
  const auto inventory = read_inventory(root, files, &recording);
  if (!inventory) return tl::unexpected(inventory.error());
  // In the snapshot it would look absent.
  if (!inventory->unread.empty()) return tl::unexpected("cannot read " + inventory->unread.front().cause);
  read_counters(root, inventory->ports, 0, &recording);
  read_gpu_layout(root, *inventory, &recording);
  std::vector<Interface> interfaces = inventory->interfaces;
  interfaces.insert(interfaces.end(), inventory->link_local_interfaces.begin(), inventory->link_local_interfaces.end());
  recording.entries[manifest_file] = {Recording::Kind::file, format_manifest(interfaces)};
  for (const char* name : {"etc", "proc"}) recording.entries.try_emplace(name);
  return recording;
}

Result<> write_snapshot(const std::string& root, const std::string& file, const std::vector<std::string>& files) {
  return record_snapshot(root, files).and_then([&](const Recording& recording) {
    return write_archive(recording, file);
  });
}

Result<> write_archive(const Recording& recording, const std::string& file) {
  // The archive is renamed into place, which would replace a device or a link such as /dev/stdout.
  if (struct stat status{}; lstat(file.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return tl::unexpected(file + ": exists and is not a regular file");
  }
  for (const auto& [path, entry] : recording.entries) {
    if (!stays_inside(recording, path)) return tl::unexpected("a snapshot has a bad path: " + printable(path, 200));
  }
  return archive_recording(recording).and_then([&](const std::string& archive) {
    return replace_file(file, archive, snapshot_file_mode, Durability::survives_crash);
  });
}

}  // namespace fabric_check
