#include "core/store/journal_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/codec.hpp"
#include "core/base/system/fd.hpp"

namespace fabric_check {
namespace {

std::string earlier_journal(const std::string& path) { return path + ".earlier"; }

}  // namespace

Result<> add_to_journal(const std::string& path, const Marks& entries) {
  // Each write begins a line, whatever a crash has left of the last.
  std::string lines;
  for (const Mark& entry : entries) lines += "\n" + encode_versioned(entry, journal_version);
  const Fd file{open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)};
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || !write_all(file.get(), lines)) return system_failure(path);
  const auto size = static_cast<std::size_t>(status.st_size);
  const bool has_filled_it = size < full_journal_bytes && size + lines.size() >= full_journal_bytes;
  if ((has_filled_it || size > 2 * full_journal_bytes) && std::rename(path.c_str(), earlier_journal(path).c_str()) != 0)
    return system_failure(path);
  return {};
}

Marks read_journal(const std::string& path, std::int64_t since) {
  Marks entries;
  for (const std::string& file : {earlier_journal(path), path}) {
    const std::string text = read_file(file, 4 * full_journal_bytes).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      const Result<Mark> entry = decode_versioned<Mark>(line, journal_version);
      if (entry && entry->time >= since) entries.push_back(*entry);
    }
  }
  return entries;
}

}  // namespace fabric_check
