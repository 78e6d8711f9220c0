#include "core/exchange/streams/hub.hpp"

#include "core/base/codec.hpp"
#include "core/checks/itself/itself.hpp"
#include "core/decide/decision.hpp"
#include "core/exchange/message.hpp"

namespace fabric_check {
namespace {

// A shell exits with 126 if the file may not be run, and with 127 if the file is missing. The loader also exits with
// 127 if a library is missing.
bool means_not_runnable(std::string_view status) { return status == "126" || status == "127"; }

Finding member_failure(std::string_view status, std::string_view words) {
  Finding finding =
      incomplete_check((means_not_runnable(status) ? "cannot run fabric-check there: "
                                                   : "fabric-check ended with status " + printable(status) + ": ") +
                       printable(words, 300));
  if (means_not_runnable(status))
    finding.remedy = "put it in a folder that all nodes share, on nodes that have libibverbs";
  return finding;
}

}  // namespace

std::string frames_of(int from, const MemberNote& note) {
  return frames_of(from, hub_rank, encode_versioned(note, protocol_version));
}

std::string Hub::relay(std::string_view output) {
  const bool had_started = all_started();
  std::string input;
  lines_.add(output, [&](std::string_view line) {
    if (const auto words = after_prefix(line, member_has_ended)) return take_ending(*words);
    const std::optional<Frame> frame = parse_frame(line);
    if (!frame || !everyone_.has(frame->from)) return;
    if (frame->to == hub_rank) return take_note(*frame);
    input.append(line).push_back('\n');
  });
  return !had_started && all_started() ? std::string{all_have_started} + "\n" + input : input;
}

void Hub::take_note(const Frame& frame) {
  const std::optional<std::string> text = texts_.add(frame);
  if (!text) return;
  auto note = decode_versioned<MemberNote>(*text, protocol_version);
  if (!note) return;
  started_.insert(frame.from);
  gives_way_ = gives_way_ || note->gives_way;
  notes_[frame.from] = std::move(*note);
}

void Hub::take_ending(std::string_view words) {
  const std::vector<std::string_view> fields = split(words, ' ');
  const std::optional<int> rank = fields.size() < 2 ? std::nullopt : rank_of(hosts_, fields[0]);
  if (!rank) return;
  ended_.insert(*rank);
  const std::string_view said = trim(words.substr(fields[0].size() + 1 + fields[1].size()));
  if (fields[1] != "0") add_to(failures_, member_failure(fields[1], said), RankSet::of(*rank));
}

Verdict Hub::verdict() const {
  const Verdict* best = nullptr;
  for (const auto& [rank, note] : notes_) {
    if (note.verdict && (best == nullptr || note.verdict->decider)) best = &*note.verdict;
  }
  if (best != nullptr) return *best;
  const RankSet unheard = everyone_.without(started_).without(ended_);
  Verdict verdict = undecided(silent_node(), unheard.empty() && failures_.empty() ? everyone_ : unheard);
  std::erase_if(verdict.findings, [](const Group<Finding>& group) { return group.ranks.empty(); });
  merge_into(verdict.findings, failures_);
  return verdict;
}

}  // namespace fabric_check
