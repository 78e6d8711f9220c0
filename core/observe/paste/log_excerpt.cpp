#include "core/observe/paste/log_excerpt.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <deque>
#include <system_error>

#include "core/base/text.hpp"
#include "core/observe/paste/clues.hpp"
#include "core/observe/paste/paste.hpp"

namespace fabric_check {
namespace {

// A text that makes its surroundings worth keeping.
struct Marker {
  std::string_view text;
  const KnownError* error = nullptr;
  std::size_t bytes_after = 600;
  int finds_left = 2;
  bool only_leads = false;  // It is the first of an error's two texts, and the next marker is the second.
  std::optional<std::uint64_t> last_place;  // Of such a one, in the whole log.
};

constexpr std::size_t bytes_before = 800;
constexpr std::size_t listing_bytes = 3000;
constexpr std::size_t head_bytes = 64 << 10;
// The rest of a paste's limit is enough for every error.
constexpr std::size_t most_listing_bytes = 512 << 10;

std::vector<Marker> all_markers() {
  std::vector<Marker> markers;
  for (const KnownError& error : known_errors()) {
    // A log may have millions of lines with only the first text, and a close look at each would take minutes.
    if (!error.then.empty()) markers.push_back({.text = error.text, .only_leads = true});
    markers.push_back({error.then.empty() ? error.text : error.then, &error});
  }
  for (const char* text : {"locked memory", "locked-in-memory", "memorylocked", "first observed failure"})
    markers.push_back({text});
  for (const char* text :
       {"fabric-check: error:", "fabric-check: warning:", "remedy:", "-unreachable]", "[link-", "srun: error:"})
    markers.push_back({.text = text, .finds_left = 8});
  for (const char* text : {"ca type:", "hca_id:", "infiniband device", "physical_state",
                           "physical state:", "port 1 ==", "dev port index gid", "node port fabric state"})
    markers.push_back({.text = text, .bytes_after = listing_bytes, .finds_left = INT32_MAX});
  return markers;
}

// Finds all markers in one pass, by Aho and Corasick's automaton. It sees no blanks, quotes or capitals, so a marker is
// found however it was wrapped or encoded.
class MarkerSearch {
 public:
  explicit MarkerSearch(const std::vector<Marker>& markers) {
    std::uint8_t letters = 2;
    letter_of_.fill(unused_letter);
    for (int byte = 0; byte < 256; ++byte) {
      if (byte <= ' ' || byte > '~' || contains(std::string_view{"'\"`*|>"}, byte)) letter_of_.at(byte) = unseen_letter;
    }
    for (std::size_t index = 0; index < markers.size(); ++index) {
      std::uint16_t state = 0;
      for (const unsigned char c : markers[index].text) {
        if (letter_of_[c] == unused_letter) letter_of_[c] = letter_of_.at(std::toupper(c)) = letters++;
        if (letter_of_[c] != unseen_letter) state = add_step(state, letter_of_[c]);
      }
      found_[state].push_back(index);
    }
    add_fallbacks();
  }

  // `on_find` gets a marker's index, and the place just past it.
  void scan(std::string_view text, std::size_t begin, std::size_t end, const auto& on_find) {
    std::uint16_t state = state_;
    for (std::size_t at = begin; at < end; ++at) {
      const std::uint8_t letter = letter_of_[static_cast<unsigned char>(text[at])];
      state = next_[state][letter];
      if (found_[state].empty() || letter == unseen_letter) continue;
      for (const std::size_t index : found_[state]) on_find(index, at + 1);
    }
    state_ = state;
  }

 private:
  static constexpr std::uint8_t unseen_letter = 0;
  static constexpr std::uint8_t unused_letter = 1;
  using Steps = std::array<std::uint16_t, 64>;

  std::uint16_t add_step(std::uint16_t state, std::uint8_t letter) {
    if (next_[state].at(letter) == 0) {
      next_[state][letter] = static_cast<std::uint16_t>(next_.size());
      next_.emplace_back();
      found_.emplace_back();
    }
    return next_[state][letter];
  }

  // Where a letter continues no marker, a state does what its longest proper ending would.
  void add_fallbacks() {
    for (std::deque<std::pair<std::uint16_t, std::uint16_t>> waiting{{0, 0}}; !waiting.empty(); waiting.pop_front()) {
      const auto [state, ending] = waiting.front();
      if (state != 0) found_[state].insert(found_[state].end(), found_[ending].begin(), found_[ending].end());
      for (std::size_t letter = unused_letter; letter < Steps{}.size(); ++letter) {
        const std::uint16_t fallback = state == 0 ? 0 : next_[ending][letter];
        if (next_[state][letter] != 0) waiting.emplace_back(next_[state][letter], fallback);
        if (next_[state][letter] == 0) next_[state][letter] = fallback;
      }
      next_[state][unseen_letter] = state;
    }
  }

  std::array<std::uint8_t, 256> letter_of_{};
  std::vector<Steps> next_{Steps{}};
  std::vector<std::vector<std::size_t>> found_{1};
  std::uint16_t state_ = 0;
};

class Excerpt {
 public:
  explicit Excerpt(std::string start) : window_(std::move(start)), kept_(window_.substr(0, head_bytes)) {}

  void add(std::string_view more) {
    window_ += more;
    // A marker is looked at only once all that may be kept after it has come.
    scan_up_to(window_.size() - listing_bytes);
    const std::size_t dropped = scanned_ - bytes_before;
    window_.erase(0, dropped);
    dropped_ += dropped;
    scanned_ -= dropped;
    kept_up_to_ -= std::min(kept_up_to_, dropped);
  }

  std::string finish() && {
    scan_up_to(window_.size());
    kept_.resize(std::min(kept_.size(), max_paste_bytes));
    return std::move(kept_);
  }

 private:
  void scan_up_to(std::size_t end) {
    search_.scan(window_, scanned_, end, [&](std::size_t index, std::size_t at) { consider(index, at); });
    scanned_ = end;
  }

  [[nodiscard]] bool lacks_its_lead(std::size_t index, std::size_t at) const {
    if (index == 0 || !markers_[index - 1].only_leads) return false;
    const std::optional<std::uint64_t>& lead = markers_[index - 1].last_place;
    return !lead || dropped_ + at - *lead > bytes_before;
  }

  void consider(std::size_t index, std::size_t at) {
    Marker& marker = markers_[index];
    if (marker.only_leads) marker.last_place = dropped_ + at;
    if (marker.only_leads || lacks_its_lead(index, at)) return;
    const bool is_listing = marker.bytes_after == listing_bytes;
    if (marker.finds_left == 0 || (is_listing && kept_.size() >= most_listing_bytes)) return;
    const std::size_t begin = at - std::min(at, bytes_before);
    const std::size_t end = std::min(at + marker.bytes_after, window_.size());
    if (marker.error != nullptr && !shows_error(std::string_view{window_}.substr(begin, end - begin), *marker.error))
      return;
    --marker.finds_left;
    if (end <= kept_up_to_) return;
    if (begin > kept_up_to_) kept_ += '\n';
    const std::size_t first = std::max(begin, kept_up_to_);
    kept_.append(window_, first, end - first);
    kept_up_to_ = end;
  }

  std::vector<Marker> markers_ = all_markers();
  MarkerSearch search_{markers_};
  std::string window_;
  std::string kept_;
  std::uint64_t dropped_ = 0;  // The window's place in the whole log.
  std::size_t scanned_ = 0;    // These two are places in the window.
  std::size_t kept_up_to_ = head_bytes;
};

}  // namespace

Result<std::string> read_log_excerpt(int fd) {
  const auto too_large = tl::unexpected(fmt::format("larger than the limit of {} bytes", max_log_bytes));
  if (struct stat status{}; fstat(fd, &status) == 0 && static_cast<std::uint64_t>(status.st_size) > max_log_bytes)
    return too_large;
  std::string start;
  std::optional<Excerpt> excerpt;
  std::string piece(head_bytes, '\0');
  for (std::uint64_t total = 0; total <= max_log_bytes;) {
    const ssize_t count = read(fd, piece.data(), piece.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return tl::unexpected(std::generic_category().message(errno));
    if (count == 0) return excerpt ? std::move(*excerpt).finish() : start;
    total += count;
    const std::string_view more = std::string_view{piece}.substr(0, count);
    if (!excerpt && total > max_paste_bytes) excerpt.emplace(std::exchange(start, ""));
    if (excerpt) excerpt->add(more);
    if (!excerpt) start += more;
  }
  return too_large;
}

}  // namespace fabric_check
