#include "core/store/history_file.hpp"

#include <unistd.h>

#include <cstdio>

#include "core/model/codec.hpp"
#include "core/system/lock.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_history_bytes = 1 << 20;
constexpr std::chrono::seconds history_lock_patience{2};

}  // namespace

HistoryFile::HistoryFile(std::string directory, const std::string& node)
    : directory_(std::move(directory)), path_(directory_ + "/history-" + node + ".json") {}

Result<History> HistoryFile::read() const {
  if (access(path_.c_str(), F_OK) != 0) return History{};
  const auto text = read_file(path_, max_history_bytes);
  if (!text) return tl::unexpected(text.error());
  return decode_versioned<History>(*text, history_version).map_error([&](const std::string& error) {
    return path_ + ": " + error;
  });
}

Result<> HistoryFile::update(const std::function<void(History&)>& change) const {
  if (auto made = make_directories(directory_); !made) return made;
  const auto lock = lock_file(path_ + ".lock", Clock::now() + history_lock_patience);
  if (!lock) return tl::unexpected(lock.error());
  Result<History> history = read();
  if (!history && history.error().ends_with(other_version_error)) return tl::unexpected(history.error());
  if (!history) {
    if (std::rename(path_.c_str(), (path_ + ".damaged").c_str()) != 0) return system_failure(path_);
    history = History{};
  }
  change(*history);
  return replace_file(path_, encode_versioned(*history, history_version) + "\n", 0644, Durability::survives_crash);
}

}  // namespace fabric_check
