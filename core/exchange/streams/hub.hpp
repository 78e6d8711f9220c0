// The command's end of srun's streams. The hub relays messages between members, and keeps the notes sent to the hub.
#pragma once

#include <chrono>

#include "core/base/host_list.hpp"
#include "core/exchange/streams/frames.hpp"
#include "core/model/verdict.hpp"
#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {

// How long the hub waits for all members to start. A member waits twice as long to hear that they have.
inline constexpr std::chrono::seconds launch_patience{30};
// srun copies all of its input to every task, so the traffic grows with the square of the number of nodes.
inline constexpr std::size_t most_tested_over_streams = 64;

// The only line that the hub writes itself. All other lines are relayed.
inline constexpr std::string_view all_have_started = "fc-go";
// When a member has ended or could not be run, its shell prints this prefix and then "NODE STATUS WORDS".
inline constexpr std::string_view member_has_ended = "fc-ended ";

// What a member tells the hub. An empty note means that the member has started.
struct MemberNote {
  std::optional<Verdict> verdict;
  std::optional<Recording> snapshot;
  std::string kernel;
  std::string answer;      // The answer to an errand, in that errand's own encoding.
  bool gives_way = false;  // A job has started on the member's node, so the sweep must stop loading that group.
  FABRIC_CHECK_FIELDS(MemberNote, verdict, snapshot, kernel, answer, gives_way);
};

std::string frames_of(int from, const MemberNote& note);

class Hub {
 public:
  explicit Hub(Hosts hosts) : hosts_(std::move(hosts)), everyone_(RankSet::all(static_cast<int>(hosts_.size()))) {}

  // Takes a piece of srun's output, and returns the bytes to write to srun's input.
  std::string relay(std::string_view output);

  [[nodiscard]] bool heard_any() const { return !started_.empty() || !ended_.empty(); }
  [[nodiscard]] bool all_started() const { return started_ == everyone_; }
  [[nodiscard]] bool all_ended() const { return ended_ == everyone_; }
  // True if some member ended without starting, and all others have started or ended. Further waiting is useless.
  [[nodiscard]] bool is_hopeless() const {
    return !all_started() && everyone_.without(started_).without(ended_).empty();
  }
  [[nodiscard]] bool gives_way() const { return gives_way_; }
  // The last note from each member, by rank.
  [[nodiscard]] const std::map<int, MemberNote>& notes() const { return notes_; }
  // The members' verdict. If no member sent one, the result names the members that failed or were silent.
  [[nodiscard]] Verdict verdict() const;

 private:
  void take_note(const Frame& frame);
  void take_ending(std::string_view words);

  Hosts hosts_;
  RankSet everyone_;
  LineReader lines_;
  FrameJoiner texts_;
  RankSet started_;
  RankSet ended_;
  bool gives_way_ = false;
  Grouped<Finding> failures_;
  std::map<int, MemberNote> notes_;
};

}  // namespace fabric_check
