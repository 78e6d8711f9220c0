#include "tests/simulator/schedule.hpp"

#include <fmt/core.h>

#include "tests/simulator/random.hpp"
#include "tests/simulator/shapes.hpp"

namespace fabric_check::simulator {
namespace {

class ScheduleDraw {
 public:
  explicit ScheduleDraw(std::uint64_t seed) : random_(seed), size_(draw_size()) {
    schedule_.damage = static_cast<Damage>(random_.below(names_of(Damage{}).size()));
    schedule_.trouble = random_.chance(0.1) ? Trouble::none : static_cast<Trouble>(random_.between(1, 3));
    rails_ = (schedule_.damage == Damage::lost_rail ? 2 : 1) + (random_.chance(0.3) ? random_.between(1, 2) : 0);
    const Fabric fabric = random_.chance(0.5) ? Fabric::ib : Fabric::roce;
    cluster_ = make_cluster(size_, rails_, fabric, seed);
    cluster_.shuffle_cables();
    cluster_.remember_ports();
    schedule_.rails = rails_;
    schedule_.unlike = random_.chance(0.3);
    const bool has_victim = schedule_.damage != Damage::none && schedule_.damage < Damage::flicker;
    if (schedule_.unlike) make_nodes_unlike(cluster_, random_, !has_victim);
    draw_scheduler(cluster_, random_);
    if (fabric == Fabric::roce) cluster_.dead_address_blocks = random_.up_to(3s);
    if (random_.chance(0.2)) {
      // As in a step.
      cluster_.job.may_drain = false;
      cluster_.timing.second_look_pause = 0s;
    }
  }

  Schedule draw() && {
    do_damage();
    if (schedule_.trouble == Trouble::mild) make_mild_trouble();
    if (schedule_.trouble == Trouble::silence) silence_some();
    if (schedule_.trouble == Trouble::harsh) make_harsh_trouble();
    if (random_.chance(0.3)) leave_marks();
    return std::move(schedule_);
  }

 private:
  // All pairs, a tree of two levels, and deeper ones. Small jobs have the fewest witnesses, and cost the least.
  int draw_size() {
    if (random_.chance(0.001)) return random_.between(100, 300);
    if (random_.chance(0.12)) return random_.between(9, 24);
    return random_.between(2, random_.chance(0.6) ? 5 : 8);
  }

  // The two nodes that may lead come up more often than the others.
  int any_rank() { return random_.below(random_.chance(0.3) ? 2 : size_); }
  Node& any_node() { return cluster_.nodes[any_rank()]; }
  int any_message() { return random_.below(size_ * random_.between(4, 40)); }

  void do_damage() {
    if (schedule_.damage == Damage::none) return;
    if (schedule_.damage >= Damage::flicker) return do_passing_damage();
    if (schedule_.damage == Damage::lost_rail) return lose_rail();
    if (schedule_.damage == Damage::split_fabric) return split_fabric();
    if (schedule_.damage != Damage::dead_fabric) return break_node();
    for (Node& node : cluster_.nodes) {
      for (Cable& cable : node.cables) cable.dead = true;
    }
  }

  // Most checks are over within milliseconds, unless something is wrong from the start.
  Span any_span() {
    const Duration begin = random_.chance(0.4) ? 0s : random_.up_to(random_.chance(0.3) ? 20ms : 6s);
    return {begin, begin + random_.up_to(random_.chance(0.8) ? 2s : 10s)};
  }

  void afflict(Node& node, Ailment ailment, const Span& span) {
    node.episodes.push_back({random_.below(static_cast<int>(node.cables.size())), ailment, span});
  }

  Ailment any_ailment() {
    return random_.chance(0.5) ? Ailment::dead : static_cast<Ailment>(random_.below(names_of(Ailment{}).size()));
  }

  void expect_own_rails() {
    for (Node& node : cluster_.nodes) {
      const auto is_rail = [&](const Cable& cable) { return cable.rail < rails_; };
      node.profile.expect = {node.profile.ports[0].fabric,
                             static_cast<int>(std::count_if(node.cables.begin(), node.cables.end(), is_rail))};
    }
  }

  void wander() {
    Node& usual = any_node();
    Duration begin{};
    for (int left = random_.between(2, 4); left > 0; --left) {
      const Duration end = begin + 800ms + random_.up_to(1500ms);
      Node& node = random_.chance(0.7) ? usual : any_node();
      afflict(node, any_ailment(), {begin, end});
      begin = end;
    }
  }

  void do_passing_damage() {
    // Then the loss of any one port is enough for a drain.
    if (random_.chance(0.5)) expect_own_rails();
    if (schedule_.damage == Damage::wandering) return wander();
    for (int left = random_.between(1, schedule_.damage == Damage::flicker ? 6 : 3); left > 0; --left) {
      const Span span = any_span();
      if (schedule_.damage == Damage::outages) {
        cluster_.outages.push_back(span);
        continue;
      }
      Node& node = any_node();
      afflict(node, schedule_.damage == Damage::flicker ? any_ailment() : Ailment::unreadable, span);
    }
  }

  void slow_an_inspection(Duration longest) {
    Node& node = any_node();
    node.inspection_takes = random_.up_to(longest);
  }

  void break_node() {
    const int victim = schedule_.damage == Damage::duplicate_lid ? random_.between(1, size_ - 1) : any_rank();
    schedule_.victim = victim;

    Node& node = cluster_.nodes[victim];
    for (int rail = 0; rail < rails_; ++rail) {
      Cable& cable = node.cable_on(rail);
      cable.dead = schedule_.damage == Damage::dead_node;
      cable.drops_large = schedule_.damage == Damage::large_packets;
      if (schedule_.damage == Damage::links_down) node.port_on(rail).state = PortState::down;
      if (schedule_.damage == Damage::duplicate_lid)
        cable.lid = cluster_.nodes[random_.below(victim)].cable_on(rail).lid;
    }
  }

  void lose_rail() {
    const int rail = schedule_.lost_rail.emplace(random_.below(rails_));
    if (random_.chance(0.3)) {
      any_node().port_on(rail).state = PortState::down;
    } else if (random_.chance(0.6)) {
      any_node().cable_on(rail).dead = true;
    } else {
      for (Node& node : cluster_.nodes) node.cable_on(rail).dead = true;
    }
  }

  // Earlier checks have marked what is broken now, and a port that may have been repaired since.
  void leave_marks() {
    for (Node& node : cluster_.nodes) {
      for (std::size_t index = 0; index < node.cables.size(); ++index) {
        PortFacts& port = node.profile.ports[index];
        const bool is_afflicted = std::any_of(node.episodes.begin(), node.episodes.end(), [&](const Episode& episode) {
          return episode.port == static_cast<int>(index);
        });
        if (node.cables[index].dead || is_afflicted) port.degraded = "port-unreachable";
        if (port.passed_before && !port.active()) port.degraded = "link-down";
      }
    }
    any_node().profile.ports.front().degraded = "port-unreachable";
  }

  // A rack or scattered nodes, at most half of all, are cut off from the rest.
  void split_fabric() {
    const int count = random_.between(1, size_ / 2);
    const bool scattered = random_.chance(0.5);
    const int first = random_.below(size_);
    const std::vector<int> order = random_.shuffled(size_);
    RankSet cut_off;
    for (int i = 0; i < count; ++i) cut_off.insert(scattered ? order[i] : (first + i) % size_);
    for (const int rank : cut_off.list()) {
      for (Cable& cable : cluster_.nodes[rank].cables) cable.island = 1;
    }
  }

  void stall(Duration latest, Duration longest) {
    Node& node = any_node();
    node.stall_start = random_.up_to(random_.chance(0.5) ? 50ms : latest);
    node.stall_length = random_.up_to(longest);
  }

  void slow_an_address(Duration longest) {
    std::vector<Cable>& cables = any_node().cables;
    Cable& cable = cables[random_.below(static_cast<int>(cables.size()))];
    cable.resolves_in = random_.up_to(longest);
  }

  void make_mild_trouble() {
    cluster_.messaging.reported_loss = random_.below(6) / 100.0;
    cluster_.messaging.jitter = random_.up_to(50ms);
    cluster_.messaging.mishaps[any_message()] = random_.chance(0.5) ? Mishap::unreported_loss : Mishap::short_delay;
    const Duration skew = random_.chance(0.5) ? random_.up_to(2s) : 0s;
    for (Node& node : cluster_.nodes) node.start = random_.up_to(skew);
    if (random_.chance(0.5)) stall(4s, 1s);
    if (random_.chance(0.5)) slow_an_address(1s);
    if (random_.chance(0.3)) slow_an_inspection(300ms);
  }

  void silence(int rank) {
    Node& node = cluster_.nodes[rank];
    schedule_.silent.insert(rank);
    if (random_.chance(0.3)) {
      node.version = protocol_version - 1;
    } else {
      node.start.reset();
      node.host_down = random_.chance(0.5);
    }
  }

  void silence_some() {
    while (schedule_.silent.size() < (size_ + 99) / 100) {
      const int rank = any_rank();
      if (rank != schedule_.victim && (rank > 1 || !schedule_.silent.has(1 - rank))) silence(rank);
    }
  }

  void make_harsh_trouble() {
    Messaging& messaging = cluster_.messaging;
    if (random_.chance(0.5)) messaging.unreported_loss = messaging.reported_loss = random_.below(16) / 100.0;
    if (random_.chance(0.5)) messaging.jitter = random_.up_to(1s);
    for (int left = random_.below(4); left > 0; --left) {
      const Mishap mishap = all_mishaps.at(random_.below(all_mishaps.size()));
      messaging.mishaps[any_message()] = mishap;
    }
    const Duration skew = random_.chance(0.3) ? random_.up_to(12s) : 0s;
    for (Node& node : cluster_.nodes) {
      node.start = random_.up_to(skew);
      node.host_down = random_.chance(0.5);
    }
    // About when the second node takes over.
    if (random_.chance(0.3)) cluster_.nodes[0].start = *cluster_.nodes[1].start + 4800ms + random_.up_to(400ms);
    for (int left = random_.below(3); left > 0; --left) stall(10s, random_.chance(0.8) ? 6s : 25s);
    if (random_.chance(0.3)) slow_an_address(random_.chance(0.8) ? 6s : 25s);
    if (random_.chance(0.3)) slow_an_inspection(4s);
    while (random_.chance(0.25)) silence(any_rank());
  }

  Random random_;
  int size_;
  int rails_ = 0;
  Schedule schedule_;
  Cluster& cluster_ = schedule_.cluster;
};

}  // namespace

std::string Schedule::description() const {
  return fmt::format("seed {}: {} {} nodes, {} {} rails, damage {}{}, trouble {}{}", cluster.seed, cluster.job.size(),
                     unlike ? "unlike" : "like", rails, name_of(cluster.nodes[0].profile.ports[0].fabric),
                     name_of(damage), victim ? fmt::format(" to n{}", *victim) : "", name_of(trouble),
                     silent.empty() ? "" : ", silent ranks " + silent.text());
}

Schedule draw_schedule(std::uint64_t seed) { return ScheduleDraw{seed}.draw(); }

}  // namespace fabric_check::simulator
