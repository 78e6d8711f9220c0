#pragma once

#include <sys/stat.h>

#include <string>

namespace fabric_check {

// What tells one file from all others.
struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;
  bool operator==(const FileIdentity&) const = default;
};
inline FileIdentity identity_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? FileIdentity{status.st_dev, status.st_ino} : FileIdentity{};
}

inline FileIdentity identity_of(int fd) {
  struct stat status {};
  return fstat(fd, &status) == 0 ? FileIdentity{status.st_dev, status.st_ino} : FileIdentity{};
}

}  // namespace fabric_check
