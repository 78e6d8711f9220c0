// A set of a job's nodes, by their place in its host list. The set is stored as ranges, so it grows only with its gaps.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabric_check {

inline constexpr int max_nodes = 100'000;

class RankSet {
 public:
  RankSet() = default;
  static RankSet of(int rank) { return RankSet{{{rank, rank}}}; }
  static RankSet all(int count) { return count > 0 ? RankSet{{{0, count - 1}}} : RankSet{}; }
  // Reads what text() writes: "0-3,7".
  static std::optional<RankSet> parse(std::string_view text);

  void insert(int rank) { merge(of(rank)); }
  void merge(const RankSet& other);
  [[nodiscard]] RankSet without(const RankSet& other) const;
  [[nodiscard]] RankSet within(const RankSet& other) const { return without(without(other)); }

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] int size() const;
  [[nodiscard]] bool has(int rank) const;
  // at() returns the member at `index` in ascending order, and index_of() is the reverse. The member must exist.
  [[nodiscard]] int at(int index) const;
  [[nodiscard]] int index_of(int rank) const;
  [[nodiscard]] std::vector<int> list() const;
  [[nodiscard]] std::string text() const;
  bool operator==(const RankSet&) const = default;

 private:
  struct Range {
    int first = 0;
    int last = 0;
    bool operator==(const Range&) const = default;
  };
  explicit RankSet(std::vector<Range> ranges) : ranges_(std::move(ranges)) {}

  std::vector<Range> ranges_;  // Ascending, with gaps between them.
};

}  // namespace fabric_check
