#include "core/decide/topology.hpp"

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr int fan_out = 8;
constexpr int all_pairs_up_to = 8;

// A subtree is a run of positions with its root first. So the nodes of a healthy subtree form one range of ranks.
struct Subtree {
  int root = 0;
  int end = 0;
  int parent = -1;
};

std::vector<Subtree> branches_of(const Subtree& tree) {
  const int rest = tree.end - tree.root - 1;
  const int count = std::min(rest, fan_out);
  std::vector<Subtree> branches;
  branches.reserve(count);
  for (int i = 0; i < count; ++i) {
    branches.push_back({tree.root + 1 + rest * i / count, tree.root + 1 + rest * (i + 1) / count, tree.root});
  }
  return branches;
}

Subtree subtree_at(int position, int size) {
  Subtree tree{0, size};
  while (tree.root != position) {
    for (const Subtree& branch : branches_of(tree)) {
      if (branch.root <= position) tree = branch;
    }
  }
  return tree;
}

// Pairs the nodes by the circle method of round-robin tournaments. With an odd number, one node sits out each round.
std::optional<int> opponent(int position, int size, int pairing) {
  const int circle = size - 1 + size % 2;
  const int turn = pairing % circle;
  int other = (2 * turn - position + circle) % circle;
  if (position == turn) other = circle;
  if (position == circle) other = turn;
  return other < size ? std::optional{other} : std::nullopt;
}

// A fabric may have few uplinks by design, which slows every pair when all nodes meet distant nodes at once. So each
// node also meets several of its neighbours, which share its leaf switch.
enum class Partner { next, previous, next_but_one, distant };

std::optional<int> brief_opponent(int position, int size, int pairing) {
  // The second and third distant partners confirm a loss. The partners after them confirm a slow port.
  constexpr std::array order{Partner::next,    Partner::distant,  Partner::previous,
                             Partner::distant, Partner::distant,  Partner::next_but_one,
                             Partner::next,    Partner::previous, Partner::next_but_one};
  const Partner partner = order.at(pairing % order.size());
  const int half = size / 2;
  // With an odd number of nodes the last seat has no partner, so a different node takes that seat each time.
  int shift = partner == Partner::previous ? 1 : 0;
  if (partner == Partner::distant && size % 2 == 1) shift = (pairing + 1) % size;
  const int seat = (position - shift + size) % size;
  int other = seat ^ (partner == Partner::next_but_one ? 2 : 1);
  if (partner == Partner::distant) {
    const int turn = (pairing - 1) % half;
    other = seat < half ? half + (seat + turn) % half : (seat - turn) % half;
    if (seat == 2 * half) return std::nullopt;
  }
  return other < size ? std::optional{(other + shift) % size} : std::nullopt;
}

}  // namespace

Topology::Topology(const Plan& plan, int leader)
    : purpose_(plan.purpose),
      pairing_(plan.pairing),
      is_brief_(plan.is_brief),
      nodes_(plan.nodes),
      size_(nodes_.size()),
      leader_index_(nodes_.index_of(leader)) {}

int Topology::position_of(int rank) const { return (nodes_.index_of(rank) - leader_index_ + size_) % size_; }

int Topology::rank_at(int position) const { return nodes_.at((position + leader_index_ + size_) % size_); }

std::optional<int> Topology::parent(int rank) const {
  const int position = subtree_at(position_of(rank), size_).parent;
  return position < 0 ? std::nullopt : std::optional{rank_at(position)};
}

std::vector<int> Topology::children(int rank) const {
  std::vector<int> ranks;
  for (const Subtree& branch : branches_of(subtree_at(position_of(rank), size_))) ranks.push_back(rank_at(branch.root));
  return ranks;
}

int Topology::before_on_ring(int rank) const { return rank_at(position_of(rank) - 1); }

// In the first round, the tree's own edges are the only long chords. A retest adds chords that reach past a dead rack.
std::vector<int> Topology::ring_offsets() const {
  if (purpose_ != Purpose::retest) return {-1};
  return {-1, 1, -2, 2, -size_ / 3, size_ / 3};
}

std::vector<int> Topology::targets(int rank) const {
  constexpr std::array alone{Purpose::recall, Purpose::settle, Purpose::loopback, Purpose::describe};
  if (size_ < 2 || contains(alone, purpose_)) return {};
  const int position = position_of(rank);
  std::vector<int> ranks;
  if (purpose_ == Purpose::measure) {
    if (const auto other = (is_brief_ ? brief_opponent : opponent)(position, size_, pairing_))
      ranks.push_back(rank_at(*other));
  } else if (size_ > all_pairs_up_to) {
    ranks.push_back(parent(rank).value_or(rank_at(-1)));
    for (const int offset : ring_offsets()) ranks.push_back(rank_at(position + offset));
  } else {
    // Each pair is probed once, and the first node also probes the last, so that every node is dialled. A retest probes
    // each pair in both directions.
    const int count = purpose_ == Purpose::retest ? size_ - 1 : std::max(position, 1);
    for (int back = 1; back <= count; ++back) ranks.push_back(rank_at(position - back));
  }
  return ranks;
}

std::vector<int> Topology::probers(int rank) const {
  if (purpose_ == Purpose::measure) return targets(rank);
  std::vector<int> candidates = size_ > all_pairs_up_to ? children(rank) : nodes_.list();
  if (size_ > all_pairs_up_to) {
    for (const int offset : ring_offsets()) candidates.push_back(rank_at(position_of(rank) - offset));
  }
  std::vector<int> ranks;
  for (const int other : candidates) {
    if (!contains(ranks, other) && contains(targets(other), rank)) ranks.push_back(other);
  }
  return ranks;
}

std::string coverage_of(int nodes, const Options& options) {
  const std::string of_nodes = " of " + std::to_string(nodes) + " nodes";
  const int partners = options.full ? full_rounds(nodes, options.is_brief) : 0;
  if (nodes <= all_pairs_up_to || partners >= nodes - 1) return "all pairs" + of_nodes;
  if (options.full) return std::to_string(partners) + " partners for each" + of_nodes;
  return "a ring with chords" + of_nodes;
}

}  // namespace fabric_check
