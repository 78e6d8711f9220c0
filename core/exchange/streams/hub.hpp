// The command's end of srun's streams. It passes on what the members say to each other, and keeps what they say to it.
#pragma once

#include <chrono>

#include "core/base/host_list.hpp"
#include "core/exchange/streams/frames.hpp"
#include "core/model/verdict.hpp"
#include "core/observe/sysfs/directory.hpp"

namespace fabric_check {

// How long the hub waits for all members to start. A member waits twice as long to hear that they have.
inline constexpr std::chrono::seconds launch_patience{30};
// srun gives all of its input to every task, so the bytes grow with the square of this.
inline constexpr std::size_t most_tested_over_streams = 64;

// The hub's one line of its own.
inline constexpr std::string_view all_have_started = "fc-go";
// The shell that starts a member adds "NODE STATUS WORDS" to this, once the member has ended or could not be run.
inline constexpr std::string_view member_has_ended = "fc-ended ";

// What a member tells the hub. An empty one says that it has started.
struct MemberNote {
  std::optional<Verdict> verdict;
  std::optional<Recording> snapshot;
  std::string kernel;
  std::string answer;      // To an errand. It is encoded as that errand has it.
  bool gives_way = false;  // A job has started on the member's node, so the sweep must stop loading its lot.
  FABRIC_CHECK_FIELDS(MemberNote, verdict, snapshot, kernel, answer, gives_way);
};

std::string frames_of(int from, const MemberNote& note);

class Hub {
 public:
  explicit Hub(Hosts hosts) : hosts_(std::move(hosts)), everyone_(RankSet::all(static_cast<int>(hosts_.size()))) {}

  // Takes some of srun's output, and gives what is to go to its input.
  std::string relay(std::string_view output);

  [[nodiscard]] bool heard_any() const { return !started_.empty() || !ended_.empty(); }
  [[nodiscard]] bool all_started() const { return started_ == everyone_; }
  [[nodiscard]] bool all_ended() const { return ended_ == everyone_; }
  // Some member could not be run, and the others would wait for it in vain.
  [[nodiscard]] bool is_hopeless() const {
    return !all_started() && everyone_.without(started_).without(ended_).empty();
  }
  [[nodiscard]] bool gives_way() const { return gives_way_; }
  // Each member's last.
  [[nodiscard]] const std::map<int, MemberNote>& notes() const { return notes_; }
  // The members' verdict, or else one that names those that kept them from it.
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
