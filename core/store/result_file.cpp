#include "core/store/result_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/codec.hpp"
#include "core/base/text.hpp"
#include "core/store/migrations.hpp"

namespace fabric_check {
namespace {

std::string result_path(const std::string& directory, std::uint32_t job) {
  return directory + "/" + std::to_string(job);
}

}  // namespace

std::string encode_result(const StoredResult& result) { return encode_versioned(result, result_version); }

Result<StoredResult> decode_result(std::string_view text) {
  if (text.size() > max_result_bytes)
    return tl::unexpected("larger than " + std::to_string(max_result_bytes) + " bytes");
  Result<StoredResult> result = decode_versioned<StoredResult>(text, result_version);
  return result || result.error() != other_version_error ? result : result_from_version_1(text);
}

std::optional<StoredResult> result_in_output(std::string_view output) {
  std::optional<StoredResult> best;
  for (const std::string_view line : split(output, '\n')) {
    Result<StoredResult> result = decode_result(line);
    if (result && (!best || result->verdict.decider)) best = std::move(*result);
  }
  return best;
}

Result<StoredResult> read_result(const std::string& directory, std::uint32_t job) {
  const std::string path = result_path(directory, job);
  const auto text = read_file(path, max_result_bytes);
  if (!text) return tl::unexpected(text.error());
  return decode_result(*text).map_error([&](const std::string& error) { return path + ": " + error; });
}

Result<> write_result(const std::string& directory, const StoredResult& result) {
  if (auto made = make_directories(directory); !made) return made;
  return replace_file(result_path(directory, result.job), encode_result(result) + "\n", 0644);
}

void remove_result(const std::string& directory, std::uint32_t job) { unlink(result_path(directory, job).c_str()); }

void prune_results(const std::string& directory, std::size_t keep) {
  const std::vector<std::string> names = list_directory(directory);
  if (names.size() <= keep) return;
  const std::string prefix = directory + "/";
  std::vector<std::tuple<std::int64_t, std::int64_t, std::string>> files;
  for (const std::string& name : names) {
    struct stat status {};
    if (lstat((prefix + name).c_str(), &status) == 0)
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, name);
  }
  std::sort(files.begin(), files.end());
  for (std::size_t i = 0; i + keep < files.size(); ++i) unlink((prefix + std::get<std::string>(files[i])).c_str());
}

}  // namespace fabric_check
