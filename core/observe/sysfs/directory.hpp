// Reads below a root as if it were "/": links stay inside, and only regular files are opened.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/fields.hpp"
#include "core/base/names.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// All that was found below a root, by path from it. Writing it out gives a tree that reads the same.
struct Recording {
  enum class Kind { directory, file, link };
  struct Entry {
    Kind kind = Kind::directory;
    std::string content;  // A file's bytes or a link's target.
    FABRIC_CHECK_FIELDS(Entry, kind, content);
  };
  std::map<std::string, Entry> entries;
  FABRIC_CHECK_FIELDS(Recording, entries);
};
constexpr auto names_of(Recording::Kind /*tag*/) { return std::array{"directory", "file", "link"}; }

// A directory that is missing is still a value, in which nothing is found. What is there but cannot be read looks the
// same to the reader, who must ask take_failure() before believing that anything is absent.
class Directory {
 public:
  static constexpr std::size_t max_file_bytes = std::size_t{256} << 10;
  static constexpr std::size_t max_names = 65536;

  Directory() = default;
  // "" is the live machine. The recording, if any, must outlive every Directory that comes from this one.
  static Result<Directory> open_root(const std::string& root, Recording* recording = nullptr);

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] bool live() const;
  // Both go by where the directory really is, not by the links that led to it.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Directory parent() const;

  [[nodiscard]] Directory operator/(std::string_view path) const;
  // In natural order. A name is recorded only once it is opened.
  [[nodiscard]] std::vector<std::string> names() const;
  // Trimmed. Empty if the file is missing or is not a regular file.
  [[nodiscard]] std::string text(std::string_view path) const;
  // Untrimmed, and no more than that many.
  [[nodiscard]] std::string first_bytes(std::string_view path, std::size_t most) const;
  // Decimal, or hexadecimal after "0x".
  [[nodiscard]] std::optional<int> integer(std::string_view path) const;
  // The last part of a link's target, which need not exist. Empty if `name` is no link.
  [[nodiscard]] std::string link_name(const std::string& name) const;

  // The first failure anywhere below the root since the last call, as "PATH: cause".
  [[nodiscard]] std::optional<std::string> take_failure() const;
  // The same directory, for facts whose absence can refuse no job. Its failures are not kept.
  [[nodiscard]] Directory optional() const { return Directory{node_, true}; }

 private:
  struct Tree;
  struct Node;
  struct Place;
  Directory(std::shared_ptr<const Node> node, bool optional) : node_(std::move(node)), optional_(optional) {}

  [[nodiscard]] Place find(std::string_view path, int& links_left) const;
  [[nodiscard]] Place find_name(const std::string& name, int& links_left) const;
  template <typename Read>
  [[nodiscard]] std::string content(std::string_view path, const Read& read) const;
  [[nodiscard]] Directory child(const std::string& name) const;
  [[nodiscard]] std::string link_target(const std::string& name) const;
  [[nodiscard]] std::string path_of(const std::string& name) const;
  void note_failure(const std::string& name, int error) const;
  void record(const std::string& name, Recording::Kind kind, std::string_view content = {}) const;

  std::shared_ptr<const Node> node_;
  bool optional_ = false;
};

}  // namespace fabric_check
