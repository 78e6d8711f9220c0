// Texts between the tasks of one srun and the command that started it, as lines on srun's own streams.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

// The command that started srun. Its tasks, the members, have ranks from zero.
inline constexpr int hub_rank = -1;

// One line, with a piece of a text. srun keeps a line whole only up to 1,024 bytes, and mixes those of its tasks.
struct Frame {
  int from = 0;
  int to = 0;
  bool is_last = true;
  std::string_view piece;
};

// The text must have no line break.
std::string frames_of(int from, int to, std::string_view text);
// Nothing for any other line, such as a site's task prolog may print.
std::optional<Frame> parse_frame(std::string_view line);

// Cuts a stream into lines, and drops what is too long to be a frame.
class LineReader {
 public:
  void add(std::string_view bytes, const std::function<void(std::string_view)>& take_line);

 private:
  std::string unfinished_;
};

// Joins each sender's frames again.
class FrameJoiner {
 public:
  // The whole text, with its last frame. One past the limit of a message is dropped.
  std::optional<std::string> add(const Frame& frame);

 private:
  std::map<int, std::string> unfinished_;
};

}  // namespace fabric_check
