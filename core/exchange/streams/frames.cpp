#include "core/exchange/streams/frames.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/exchange/message.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view frame_mark = "fc ";
constexpr std::size_t max_piece_bytes = 960;
constexpr std::size_t max_frame_bytes = 1024;

std::optional<int> take_number(std::string_view& rest) {
  const std::size_t end = rest.find(' ');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view word = rest.substr(0, end);
  rest.remove_prefix(end + 1);
  return parse_integer<int>(word);
}

}  // namespace

std::string frames_of(int from, int to, std::string_view text) {
  std::string lines;
  do {
    const std::string_view piece = text.substr(0, max_piece_bytes);
    text.remove_prefix(piece.size());
    lines += fmt::format("{}{} {} {} {}\n", frame_mark, from, to, text.empty() ? 1 : 0, piece);
  } while (!text.empty());
  return lines;
}

std::optional<Frame> parse_frame(std::string_view line) {
  std::string_view rest = after_prefix(line, frame_mark).value_or("");
  const auto from = take_number(rest);
  const auto to = take_number(rest);
  const auto last = take_number(rest);
  if (!from || !to || !last) return std::nullopt;
  return Frame{*from, *to, *last == 1, rest};
}

void LineReader::add(std::string_view bytes, const std::function<void(std::string_view)>& take_line) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    if (unfinished_.size() <= max_frame_bytes) unfinished_ += bytes.substr(0, end);
    if (end == std::string_view::npos) return;
    if (unfinished_.size() <= max_frame_bytes) take_line(unfinished_);
    unfinished_.clear();
    bytes.remove_prefix(end + 1);
  }
}

std::optional<std::string> FrameJoiner::add(const Frame& frame) {
  std::string& text = unfinished_[frame.from];
  if (text.size() <= max_message_bytes) text += frame.piece;
  if (!frame.is_last) return std::nullopt;
  std::string whole = std::exchange(text, {});
  if (whole.size() > max_message_bytes) return std::nullopt;
  return whole;
}

}  // namespace fabric_check
