#include "core/observe/sysfs/directory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <system_error>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "core/observe/port_values.hpp"

namespace fabric_check {
namespace {

constexpr int max_links_followed = 16;
constexpr int max_directory_depth = 64;

bool means_absent(int error) {
  if (error == ENOENT || error == ENOTDIR || error == EISDIR || error == ELOOP || error == ENAMETOOLONG) return true;
  // So sysfs says that an attribute has no value now: an empty GID slot's type, or the rate of a port with no link.
  // Older kernels give EAGAIN for an empty slot.
  return error == EAGAIN || error == EINVAL || error == ENODATA || error == EOPNOTSUPP || error == ENOSYS;
}

}  // namespace

struct Directory::Tree {
  bool live = false;
  Recording* recording = nullptr;
  std::optional<std::string> failure;
};

// Paths are walked a name at a time, because openat2(RESOLVE_IN_ROOT) is newer than many clusters' kernels.
struct Directory::Node {
  Fd fd;
  std::shared_ptr<const Node> parent;
  std::string name;
  int depth = 0;
  std::shared_ptr<Tree> tree;
};

// A directory, or a regular file in it.
struct Directory::Place {
  Directory directory;
  std::string file;
};

Result<Directory> Directory::open_root(const std::string& root, Recording* recording) {
  const std::string path = root.empty() ? "/" : root;
  Fd fd{open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
  if (!fd) return system_failure(path);
  const auto tree = std::make_shared<Tree>(Tree{root.empty(), recording});
  return Directory{std::make_shared<Node>(Node{.fd = std::move(fd), .tree = tree}), false};
}

bool Directory::live() const { return node_ && node_->tree->live; }

std::string Directory::name() const { return node_ ? node_->name : ""; }

Directory Directory::parent() const { return node_ && node_->parent ? Directory{node_->parent, optional_} : *this; }

Directory Directory::operator/(std::string_view path) const {
  int links_left = max_links_followed;
  const Place place = find(path, links_left);
  return place.file.empty() ? place.directory : Directory{};
}

std::vector<std::string> Directory::names() const {
  std::vector<std::string> found;
  if (!node_) return found;
  const int fd = openat(node_->fd.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const Owned<DIR, closedir> listing{fd < 0 ? nullptr : fdopendir(fd)};
  if (!listing) {
    note_failure(".", errno);
    if (fd >= 0) close(fd);
    return found;
  }
  while (found.size() < max_names) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr && errno != 0) note_failure(".", errno);
    if (entry == nullptr) break;
    const std::string_view entry_name = entry->d_name;
    if (entry_name != "." && entry_name != "..") found.emplace_back(entry_name);
  }
  std::sort(found.begin(), found.end(), natural_less);
  return found;
}

template <typename Read>
std::string Directory::content(std::string_view path, const Read& read) const {
  if (!node_) return {};
  // The kernel may follow the live machine's links by itself, unless they are to be recorded.
  const bool direct = node_->tree->live && node_->tree->recording == nullptr;
  int links_left = max_links_followed;
  const Place place = direct ? Place{*this, std::string{path}} : find(path, links_left);
  if (place.file.empty()) return {};
  const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (direct ? 0 : O_NOFOLLOW);
  const Fd fd{openat(place.directory.node_->fd.get(), place.file.c_str(), flags)};
  const Result<std::string> bytes = fd ? read(fd.get()) : tl::unexpected(std::string{});
  if (!bytes) {
    place.directory.note_failure(place.file, errno);
    return {};
  }
  place.directory.record(place.file, Recording::Kind::file, *bytes);
  return *bytes;
}

std::string Directory::text(std::string_view path) const {
  return std::string{trim(content(path, [](int fd) { return read_all(fd, max_file_bytes); }))};
}

std::string Directory::first_bytes(std::string_view path, std::size_t most) const {
  return content(path, [most](int fd) -> Result<std::string> {
    std::string bytes(most, '\0');
    const ssize_t count = read(fd, bytes.data(), most);
    if (count < 0) return system_failure("read");
    bytes.resize(count);
    return bytes;
  });
}

std::optional<int> Directory::integer(std::string_view path) const { return parse_decimal_or_hex(text(path)); }

std::string Directory::link_name(const std::string& name) const {
  const std::string target = link_target(name);
  const auto parts = split(target, '/');
  return parts.empty() ? "" : std::string{parts.back()};
}

Directory::Place Directory::find(std::string_view path, int& links_left) const {
  Place place{*this};
  while (path.starts_with('/') && place.directory && place.directory.node_->parent) {
    place.directory = place.directory.parent();
  }
  for (const std::string_view part : split(path, '/')) {
    if (!place.directory || !place.file.empty()) return {};
    place = place.directory.find_name(std::string{part}, links_left);
  }
  return place;
}

Directory::Place Directory::find_name(const std::string& name, int& links_left) const {
  if (name == ".") return {*this};
  if (name == "..") return {parent()};
  struct stat status {};
  if (name.find('\0') != std::string::npos) return {};
  if (fstatat(node_->fd.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    note_failure(name, errno);
    return {};
  }
  if (S_ISREG(status.st_mode)) return {*this, name};
  if (S_ISDIR(status.st_mode)) return {child(name)};
  const std::string target = --links_left < 0 ? "" : link_target(name);
  return target.empty() ? Place{} : find(target, links_left);
}

Directory Directory::child(const std::string& name) const {
  if (node_->depth >= max_directory_depth) return {};
  Fd fd{openat(node_->fd.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  if (!fd) {
    note_failure(name, errno);
    return {};
  }
  record(name, Recording::Kind::directory);
  return Directory{std::make_shared<Node>(Node{std::move(fd), node_, name, node_->depth + 1, node_->tree}), optional_};
}

std::string Directory::link_target(const std::string& name) const {
  if (!node_) return {};
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = readlinkat(node_->fd.get(), name.c_str(), buffer.data(), buffer.size());
  if (length < 0) note_failure(name, errno);
  if (length <= 0) return {};
  std::string target(buffer.data(), static_cast<std::size_t>(length));
  record(name, Recording::Kind::link, target);
  return target;
}

std::string Directory::path_of(const std::string& name) const {
  std::string path = name;
  for (const Node* node = node_.get(); node->parent; node = node->parent.get()) path.insert(0, node->name + "/");
  return path;
}

void Directory::note_failure(const std::string& name, int error) const {
  std::optional<std::string>& failure = node_->tree->failure;
  if (optional_ || failure || means_absent(error)) return;
  failure = "/" + path_of(name) + ": " + std::generic_category().message(error);
}

std::optional<std::string> Directory::take_failure() const {
  return node_ ? std::exchange(node_->tree->failure, std::nullopt) : std::nullopt;
}

void Directory::record(const std::string& name, Recording::Kind kind, std::string_view content) const {
  Recording* recording = node_->tree->recording;
  if (recording != nullptr) recording->entries.try_emplace(path_of(name), Recording::Entry{kind, std::string{content}});
}

}  // namespace fabric_check
