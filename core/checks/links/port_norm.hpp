// Compares each port with identical ports.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/tally.hpp"
#include "core/checks/facts.hpp"

namespace fabric_check {

enum class Among { one_model, all_models };

// The value that a port of the job's network should have: the value of the matching port on most identical nodes. A
// node may mix fast and slow links on purpose, and number them in any order. So a node's best port is compared with the
// other nodes' best, its second best with their second best, and so on.
template <typename Value>
class PortNorm {
 public:
  PortNorm(const JobNodes& job, Value PortFacts::*field, Among among) : job_(job), field_(field), among_(among) {
    for (const auto& [node, ranks] : job.nodes) {
      for (const PortView& port : node.ports) {
        if (!counts(port)) continue;
        const std::vector<const PortView*> likes = likes_of(node, port);
        by_place_[place_of(likes, port)].add(port.*field, ranks);
        overall_[model_of(port)].add(port.*field, ranks);
      }
    }
  }

  [[nodiscard]] Value usual_for(const NodeView& node, const PortView& port) const {
    if (!counts(port)) return {};
    const std::vector<const PortView*> likes = likes_of(node, port);
    const Tally<Value>& peers = by_place_.at(place_of(likes, port));
    if (peers.total() > 1) return peers.usual();
    if (overall_.at(model_of(port)).total() > std::ssize(likes)) return overall_.at(model_of(port)).usual();
    // With no peer, only a port that differs from two or more equal siblings stands out.
    const bool stands_out =
        likes.size() > 2 && likes.back() == &port && likes.front()->*field_ == likes[likes.size() - 2]->*field_;
    return (stands_out ? likes.front() : &port)->*field_;
  }

 private:
  using Place = std::tuple<std::string, std::size_t, std::size_t>;

  [[nodiscard]] bool counts(const PortView& port) const {
    return port.ready_for(job_.fabric) && !port.incidental() && port.*field_ != Value{};
  }
  [[nodiscard]] std::string model_of(const PortView& port) const {
    return among_ == Among::one_model ? port.model : "";
  }

  // The node's ports that are comparable with `port`, the best first.
  [[nodiscard]] std::vector<const PortView*> likes_of(const NodeView& node, const PortView& port) const {
    std::vector<const PortView*> likes;
    for (const PortView& other : node.ports) {
      if (counts(other) && model_of(other) == model_of(port)) likes.push_back(&other);
    }
    std::stable_sort(likes.begin(), likes.end(),
                     [&](const PortView* a, const PortView* b) { return a->*field_ > b->*field_; });
    return likes;
  }

  [[nodiscard]] Place place_of(const std::vector<const PortView*>& likes, const PortView& port) const {
    return {model_of(port), likes.size(), std::find(likes.begin(), likes.end(), &port) - likes.begin()};
  }

  const JobNodes& job_;
  Value PortFacts::*field_;
  Among among_;
  std::map<Place, Tally<Value>> by_place_;
  std::map<std::string, Tally<Value>> overall_;
};

}  // namespace fabric_check
