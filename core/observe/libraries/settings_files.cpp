#include "core/observe/libraries/settings_files.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/base/system/process.hpp"
#include "core/base/system/trusted_path.hpp"
#include "core/base/text.hpp"
#include "core/observe/libraries/settings_syntax.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::milliseconds settings_patience{500};
constexpr std::array settings_prefixes{"NCCL_", "UCX_", "OMPI_MCA_", "MV2_", "FI_"};

// One library's, the weakest first.
struct LibraryFiles {
  std::string prefix;
  SettingsSyntax syntax = SettingsSyntax::exact;
  std::vector<std::string> paths;
  bool names_lack_prefix = false;
};

class Places {
 public:
  Places(const Environment& job, std::string root) : job_(job), root_(std::move(root)) {}

  // NCCL goes by the user's account, and in a container that may be HOME.
  [[nodiscard]] LibraryFiles nccl(const std::string& name) const {
    LibraryFiles files{"NCCL_", SettingsSyntax::exact, {root_ + "/etc/" + name}};
    const passwd* account = root_.empty() ? getpwuid(getuid()) : nullptr;
    if (const std::string chosen = variable("NCCL_CONF_FILE"); !chosen.empty()) {
      add(files, chosen, "");
    } else {
      add(files, variable("HOME"), "/." + name);
      add(files, account == nullptr ? "" : account->pw_dir, "/." + name);
    }
    return files;
  }

  [[nodiscard]] LibraryFiles ucx() const {
    LibraryFiles files{"UCX_", SettingsSyntax::sectioned, {root_ + "/etc/ucx/ucx.conf"}};
    const std::string libraries = folder_with("LD_LIBRARY_PATH", "libucs.so.0");
    add(files, libraries.empty() ? folder_with("PATH", "ucx_info") : libraries, "/../etc/ucx/ucx.conf");
    for (const std::string& folder : {variable("HOME"), variable("UCX_CONFIG_DIR"), std::string{"."}})
      add(files, folder, "/ucx.conf");
    return files;
  }

  [[nodiscard]] LibraryFiles open_mpi() const {
    const std::string name = "/openmpi-mca-params.conf";
    LibraryFiles files{"OMPI_MCA_", SettingsSyntax::spaced, {}, true};
    const std::string chosen = variable("OMPI_MCA_mca_base_param_files");
    std::vector<std::string_view> paths = split(chosen, ',');
    std::ranges::reverse(paths);
    for (const std::string_view path : paths) add(files, std::string{path}, "");
    if (!chosen.empty()) return files;
    // A job's script may yet load another build, so the distribution's file counts too.
    for (const char* folder : {"/etc/openmpi", "/etc/openmpi-x86_64", "/etc/openmpi-aarch64"})
      add(files, root_ + folder, name);
    add(files, folder_with("PATH", "ompi_info"), "/../etc" + name);
    add(files, variable("OPAL_PREFIX"), "/etc" + name);
    add(files, variable("HOME"), "/.openmpi/mca-params.conf");
    return files;
  }

  [[nodiscard]] LibraryFiles mvapich2() const {
    LibraryFiles files{"MV2_", SettingsSyntax::spaced};
    if (variable("MV2_IGNORE_SYSTEM_CONFIG").empty()) files.paths.push_back(root_ + "/etc/mvapich2.conf");
    if (!variable("MV2_IGNORE_USER_CONFIG").empty()) return files;
    const std::string chosen = variable("MV2_USER_CONFIG");
    add(files, chosen.empty() ? variable("HOME") : chosen, chosen.empty() ? "/.mvapich2.conf" : "");
    return files;
  }

  [[nodiscard]] LibraryFiles libfabric() const {
    LibraryFiles files{"FI_", SettingsSyntax::exact, {root_ + "/etc/libfabric.conf"}};
    add(files, folder_with("LD_LIBRARY_PATH", "libfabric.so.1"), "/../etc/libfabric.conf");
    return files;
  }

 private:
  [[nodiscard]] std::string variable(const char* name) const { return variable_in(job_, name); }

  // A path from the job's variables may be the host's, mounted into a container, or exist only in the image.
  void add(LibraryFiles& files, const std::string& folder, const std::string& rest) const {
    if (folder.empty()) return;
    files.paths.push_back(folder + rest);
    if (folder.starts_with('/') && !folder.starts_with(root_)) files.paths.push_back(root_ + folder + rest);
  }

  // The first of a search path. This machine's software says nothing of a captured one's.
  [[nodiscard]] std::string folder_with(const char* search_path, const std::string& file) const {
    const std::string folders = root_.empty() ? variable(search_path) : "";
    for (const std::string_view folder : split(folders, ':')) {
      if (access((std::string{folder} + "/" + file).c_str(), F_OK) == 0) return std::string{folder};
    }
    return "";
  }

  const Environment& job_;
  std::string root_;
};

// A file that is not there says nothing.
Result<Environment> read_settings_file(const std::string& path, SettingsSyntax syntax) {
  const Fd file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return Environment{};
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return system_failure(path);
  if (path == "/dev/null") return Environment{};
  if (!S_ISREG(status.st_mode)) return tl::unexpected(path + ": not a regular file");
  const Result<std::string> text = read_all(file.get(), max_settings_bytes);
  if (!text) return tl::unexpected(path + ": " + text.error());
  auto values = parse_settings(*text, syntax);
  if (!values) return tl::unexpected(path + ": not plain settings that hold on every machine");
  return std::move(*values);
}

LibrarySettings read_files_of(const LibraryFiles& files) {
  LibrarySettings settings;
  for (const std::string& path : files.paths) {
    const Result<Environment> values = read_settings_file(path, files.syntax);
    if (!values) settings.unknown.try_emplace(files.prefix, values.error());
    for (const auto& [key, value] : values.value_or(Environment{})) {
      const std::string name = files.names_lack_prefix ? files.prefix + key : key;
      if (name.starts_with(files.prefix)) settings.values[name] = {value, path};
    }
  }
  return settings;
}

LibrarySettings read_all_files(const Places& places) {
  LibrarySettings all;
  for (const LibraryFiles& files : {places.nccl("nccl.conf"), places.nccl("rccl.conf"), places.ucx(), places.open_mpi(),
                                    places.mvapich2(), places.libfabric()}) {
    LibrarySettings own = read_files_of(files);
    all.unknown.merge(own.unknown);
    all.values.merge(own.values);
    // NCCL and RCCL have files of their own, and one environment.
    for (const auto& [name, setting] : own.values) {
      const FileSetting& kept = all.values.at(name);
      if (kept.value != setting.value)
        all.unknown.try_emplace(files.prefix, kept.path + " and " + setting.path + " differ");
    }
  }
  return all;
}

// Each is a name, a value and a path. One with no path is a prefix that is not known.
std::string as_records(const LibrarySettings& settings) {
  std::string records;
  const auto add = [&](std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) records.append("=").append(field).push_back('\0');
  };
  for (const auto& [name, setting] : settings.values) add({name, setting.value, setting.path});
  for (const auto& [prefix, why] : settings.unknown) add({prefix, why, ""});
  return records;
}

LibrarySettings from_records(std::string_view records) {
  LibrarySettings settings;
  const std::vector<std::string_view> fields = split(records, '\0');
  for (std::size_t first = 0; first + 2 < fields.size(); first += 3) {
    const auto field = [&](std::size_t offset) { return std::string{fields[first + offset].substr(1)}; };
    if (field(2).empty()) {
      settings.unknown[field(0)] = field(1);
    } else {
      settings.values[field(0)] = {field(1), field(2)};
    }
  }
  return settings;
}

}  // namespace

LibrarySettings read_library_settings(const Environment& job, const std::string& root) {
  const Result<std::string> records =
      Child::fork([&] {
        return as_records(read_all_files({job, root}));
      }).and_then([](Child child) { return child.finish(Clock::now() + settings_patience); });
  return records ? from_records(*records)
                 : unknown_settings("the process that read the libraries' files " + records.error());
}

LibrarySettings read_site_settings() {
  const Environment none;
  const Places places{none, ""};
  LibrarySettings all;
  for (LibraryFiles files :
       {places.nccl("nccl.conf"), places.nccl("rccl.conf"), places.ucx(), places.mvapich2(), places.libfabric()}) {
    std::erase_if(files.paths, [](const std::string& path) {
      return !path.starts_with("/etc/") || access(path.c_str(), F_OK) != 0 || !check_only_root_writes(path);
    });
    all.values.merge(read_files_of(files).values);
  }
  return all;
}

LibrarySettings unknown_settings(const std::string& why) {
  LibrarySettings settings;
  for (const char* prefix : settings_prefixes) settings.unknown[prefix] = why;
  return settings;
}

}  // namespace fabric_check
