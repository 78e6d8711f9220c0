#include "core/store/history_file.hpp"

#include <unistd.h>

#include <cstdio>

#include "core/base/codec.hpp"
#include "core/base/system/lock.hpp"
#include "core/store/migrations.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_history_bytes = 4 << 20;
constexpr std::chrono::seconds history_lock_patience{2};

struct LoadError {
  std::string text;
  bool damaged = false;  // Its content is bad. A file that cannot be read just now may be whole.
};

tl::expected<History, LoadError> load_history(const std::string& path) {
  const Result<std::string> text = read_file(path, max_history_bytes);
  if (!text && (errno == ENOENT || errno == ENOTDIR)) return History{};
  if (!text) return tl::unexpected(LoadError{text.error(), errno == EFBIG});
  Result<History> history = decode_versioned<History>(*text, history_version);
  if (!history && history.error() == other_version_error) history = history_from_version_1(*text);
  return std::move(history).map_error([&](const std::string& error) {
    return LoadError{path + ": " + error, error != other_version_error};
  });
}

}  // namespace

HistoryFile::HistoryFile(std::string directory, const std::string& node, std::string spare)
    : directory_(std::move(directory)), spare_(std::move(spare)), name_("/history-" + node + ".json") {}

std::string HistoryFile::latest_path() const {
  return !spare_.empty() && access((spare_ + name_).c_str(), F_OK) == 0 ? spare_ + name_ : path();
}

Result<History> HistoryFile::read() const {
  return load_history(latest_path()).map_error([](const LoadError& error) { return error.text; });
}

Result<> HistoryFile::update(const std::function<History(History)>& change) const {
  const auto lock_in = [&](const std::string& directory) {
    return make_directories(directory).and_then(
        [&] { return lock_file(directory + name_ + ".lock", Clock::now() + history_lock_patience); });
  };
  Result<Fd> lock = lock_in(directory_);
  if (!lock && errno != EWOULDBLOCK && !spare_.empty()) lock = lock_in(spare_);
  if (!lock) return tl::unexpected(lock.error());

  const std::string latest = latest_path();
  const auto history = load_history(latest);
  if (!history && !history.error().damaged) return tl::unexpected(history.error().text);
  if (!history && std::rename(latest.c_str(), (latest + ".damaged").c_str()) != 0) return system_failure(latest);
  const History changed = change(history.value_or(History{}));
  if (history && changed == *history) return {};

  const std::string text = encode_versioned(changed, history_version) + "\n";
  Result<> stored = replace_file(path(), text, 0644, Durability::survives_crash);
  if (stored && latest != path()) unlink(latest.c_str());
  if (stored || spare_.empty()) return stored;
  return make_directories(spare_).and_then([&] { return replace_file(spare_ + name_, text, 0644); });
}

}  // namespace fabric_check
