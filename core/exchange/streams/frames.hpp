// Carries text between the tasks of one srun and the command that started srun, as lines on srun's input and output.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

// The rank of the hub, which is the command that started srun. The tasks are called members, and have ranks from zero.
inline constexpr int hub_rank = -1;

// One line with a piece of a text. srun mixes its tasks' output, and keeps a line whole only up to 1,024 bytes.
struct Frame {
  int from = 0;
  int to = 0;
  bool is_last = true;
  std::string_view piece;
};

// The text must have no line break.
std::string frames_of(int from, int to, std::string_view text);
// Returns nothing for a line that is not a frame, such as output of the site's task prolog.
std::optional<Frame> parse_frame(std::string_view line);

// Cuts a stream into lines, and drops any line that is too long to be a frame.
class LineReader {
 public:
  void add(std::string_view bytes, const std::function<void(std::string_view)>& take_line);

 private:
  std::string unfinished_;
};

// Joins each sender's frames into the original text.
class FrameJoiner {
 public:
  // Returns the whole text when its last frame arrives. A text larger than `max_message_bytes` is dropped.
  std::optional<std::string> add(const Frame& frame);

 private:
  std::map<int, std::string> unfinished_;
};

}  // namespace fabric_check
