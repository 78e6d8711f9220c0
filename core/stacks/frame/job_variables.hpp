// A job's variables while they are corrected: the environment, over the libraries' files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/change.hpp"
#include "core/model/job/library_settings.hpp"

namespace fabric_check {

struct Reason {
  // NOLINTBEGIN(google-explicit-constructor): most reasons are plain text.
  Reason(const char* words) : text(words) {}
  Reason(std::string words, bool on_every_job = false) : text(std::move(words)), routine(on_every_job) {}
  // NOLINTEND(google-explicit-constructor)
  bool operator==(const Reason&) const = default;

  std::string text;
  bool routine = false;  // It holds on a healthy node.
  bool tidying = false;  // And nothing shows that the library would fail without the change.
};

// Why a value must go. Absent: it works, or cannot be judged.
using Objection = std::optional<Reason>;

class JobVariables {
 public:
  JobVariables(const Environment& job, const LibrarySettings& files) : job_(job), files_(files) {}

  // What the library would read, with the corrections so far. It does not outlive the next change to that variable.
  [[nodiscard]] std::optional<std::string_view> get(std::string_view name) const;
  // As the job came with it.
  [[nodiscard]] const Environment& environment() const { return job_; }
  // What get() gives, or empty.
  [[nodiscard]] std::string text(std::string_view name) const { return std::string{get(name).value_or("")}; }
  // Whether the job came with this variable, and has kept its value.
  [[nodiscard]] bool kept(std::string_view name) const { return get(name) && !changes_.contains(name); }
  // Unsetting it would leave a file's value in force.
  [[nodiscard]] bool is_in_file(std::string_view name) const { return files_.values.contains(name); }
  // False if the environment lacks it and a file that may have it could not be read.
  [[nodiscard]] bool is_known(std::string_view name) const {
    return job_.contains(name) || why_unknown(name) == nullptr;
  }
  // "NAME=value", and its file if it is from one.
  [[nodiscard]] std::string setting(std::string_view name) const;
  // "by default", or by its setting.
  [[nodiscard]] std::string basis(std::string_view name) const;

  // An empty value unsets the variable, because several libraries die on an empty one. A healthy node gets no change
  // to what is not known.
  void set(std::string_view name, const std::string& value, const Reason& reason);
  [[nodiscard]] std::vector<Change> changes() const;

 private:
  [[nodiscard]] const std::string* why_unknown(std::string_view name) const;

  const Environment& job_;
  const LibrarySettings& files_;
  std::map<std::string, Change, std::less<>> changes_;
};

}  // namespace fabric_check
