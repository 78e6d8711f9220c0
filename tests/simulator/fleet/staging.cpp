#include "tests/simulator/fleet/staging.hpp"

#include <fmt/format.h>

#include <span>

#include "tests/simulator/random.hpp"

namespace fabric_check::simulator {
namespace {

// A real fleet has far fewer. So many make them overlap and recur.
constexpr double faults_of_a_node = 0.4;

class StagingDraw {
 public:
  StagingDraw(std::uint64_t seed, std::optional<int> nodes) : random_(seed) {
    staging_.seed = seed;
    staging_.nodes.resize(nodes.value_or(draw_size()));
    staging_.rails = random_.chance(0.15) ? 4 : random_.between(1, 2);
    staging_.leaf_size = std::min(4 << random_.below(4), staging_.size() / 2);
    // The made-up RoCE addresses end at 254.
    staging_.fabric = staging_.size() < 250 && random_.chance(0.25) ? Fabric::roce : Fabric::ib;
    staging_.has_topology = random_.chance(0.7);
    staging_.stateless = random_.chance(0.2);
    staging_.may_test = random_.chance(0.7);
    Config& config = staging_.config;
    if (random_.chance(0.3)) config.expect = {staging_.fabric, random_.chance(0.5) ? staging_.rails : 1};
    if (random_.chance(0.15)) config.policy.on_degraded = random_.chance(0.5) ? OnDegraded::drain : OnDegraded::refuse;
    if (random_.chance(0.3)) config.policy.findings["link-flapping"] = Gravity::drain;
    if (random_.chance(0.3)) config.max_drained.amount = 30;
  }

  Staging draw() && {
    for (StagedNode& node : staging_.nodes) {
      if (random_.chance(0.02)) node.spells.push_back({{0, up_to(10 * day)}, Harm::uncabled});
      while (random_.chance(faults_of_a_node / (1 + faults_of_a_node))) break_node(node);
      if (random_.chance(0.3)) restart(node, any_time(), 0);
      if (random_.chance(0.05)) node.history_lost.push_back(any_time());
    }
    for (int left = random_.below(3); left > 0; --left) fail_leaf();
    for (int left = random_.below(2); left > 0; --left) maintain_leaf();
    if (staging_.fabric == Fabric::ib && random_.chance(0.5)) stop_subnet_manager();
    if (staging_.rails > 1 && random_.chance(0.3)) {
      const Spell spell{period_from(any_time(), day), random_.chance(0.5) ? Harm::silent : Harm::down,
                        Cause::whole_rail, any_rail()};
      for (StagedNode& node : staging_.nodes) node.spells.push_back(spell);
    }
    return std::move(staging_);
  }

 private:
  int draw_size() {
    if (random_.chance(0.005)) return random_.chance(0.4) ? 2000 : random_.between(301, 2000);
    return random_.chance(0.05) ? random_.between(65, 300) : random_.between(8, random_.chance(0.6) ? 24 : 64);
  }

  std::int64_t up_to(std::int64_t most) { return random_.below(static_cast<int>(most)); }
  std::int64_t any_time() { return up_to(month); }
  int any_rail() { return random_.below(staging_.rails); }
  std::optional<int> some_rails() { return random_.chance(0.5) ? std::optional{any_rail()} : std::nullopt; }
  Period period_from(std::int64_t begin, std::int64_t longest) {
    return {begin, begin + minute + up_to(random_.chance(0.3) ? hour : longest)};
  }

  // Links train until a little after slurmd has started. False if the node has another restart about then.
  bool restart(StagedNode& node, std::int64_t booted, std::int64_t off_for) {
    const Restart made{booted - off_for - 2 * minute, booted, booted + 20 + up_to(3 * minute)};
    const auto is_near = [&](const Restart& other) {
      return other.off < made.slurmd_starts + hour && made.off < other.slurmd_starts + hour;
    };
    if (made.off < 0 || std::ranges::any_of(node.restarts, is_near)) return false;
    node.restarts.push_back(made);
    node.spells.push_back({{made.off, made.slurmd_starts + up_to(100)}, Harm::uncabled, Cause::boot});
    return true;
  }

  void break_node(StagedNode& node) {
    const std::int64_t begin = any_time();
    if (random_.chance(0.15)) return flap(node, begin);
    constexpr std::array harms{Harm::down,       Harm::down, Harm::silent, Harm::silent,
                               Harm::small_only, Harm::gone, Harm::init};
    Spell spell{period_from(begin, 3 * day), harms.at(random_.below(harms.size())), Cause::node, some_rails()};
    if (spell.harm == Harm::init && staging_.fabric != Fabric::ib) spell.harm = Harm::down;
    node.spells.push_back(spell);
    const Period period = spell.period;
    meddle(node, period);
    if (random_.chance(0.4) && restart(node, period.end, up_to(2 * hour)) && spell.rail && random_.chance(0.5))
      node.swaps.push_back({period.end, *spell.rail, random_.chance(0.3)});
    if (random_.chance(0.2)) node.resumed_by_hand.push_back(period.end + 5 * minute);
    for (; random_.chance(0.3); node.spells.push_back(spell))
      spell.period = period_from(spell.period.end + up_to(day), day);
  }

  // What else may happen to a node while it is broken.
  void meddle(StagedNode& node, const Period& broken) {
    const auto meanwhile = [&] { return broken.begin + up_to(broken.end - broken.begin); };
    if (random_.chance(0.3)) restart(node, meanwhile(), 0);
    if (random_.chance(0.1)) node.history_lost.push_back(meanwhile());
    if (random_.chance(0.1)) node.resumed_by_hand.push_back(meanwhile());
    if (random_.chance(0.1)) node.read_only.push_back({broken.begin - hour, meanwhile() + up_to(day)});
    if (random_.chance(0.1)) node.clock_ahead.push_back(period_from(meanwhile() - hour, 3 * hour));
    const Period wanted{meanwhile(), broken.end + up_to(3 * hour)};
    if (random_.chance(0.15) && restart(node, wanted.end + 2 * minute, 0)) node.reboot_wanted.push_back(wanted);
  }

  void flap(StagedNode& node, std::int64_t time) {
    const int rail = any_rail();
    for (int left = random_.between(2, 5); left > 0; --left, time += minute + up_to(hour))
      node.spells.push_back({{time, time + 5}, Harm::down, Cause::node, rail});
    if (random_.chance(0.6)) node.resumed_by_hand.push_back(time + hour);
  }

  std::span<StagedNode> any_leaf() {
    const int first = random_.below(staging_.size()) / staging_.leaf_size * staging_.leaf_size;
    return std::span{staging_.nodes}.subspan(first, std::min(staging_.leaf_size, staging_.size() - first));
  }

  void fail_leaf() {
    constexpr std::array harms{Harm::cut_off, Harm::silent, Harm::down};
    const Spell spell{period_from(any_time(), day), harms.at(random_.below(harms.size())), Cause::leaf, some_rails()};
    for (StagedNode& node : any_leaf()) node.spells.push_back(spell);
  }

  void maintain_leaf() {
    const std::int64_t begin = any_time();
    for (StagedNode& node : any_leaf()) {
      node.maintenance.push_back({begin, begin + 5 * hour});
      for (std::int64_t time = begin + hour; time < begin + 4 * hour; time += hour)
        node.spells.push_back({{time, time + 40 * minute}, Harm::down, Cause::maintenance});
    }
  }

  // Ports fall to Init one after another, as their links bounce, and a new manager takes a while to reach them all.
  void stop_subnet_manager() {
    const Period period = period_from(any_time(), 6 * hour);
    for (StagedNode& node : staging_.nodes)
      node.spells.push_back(
          {{period.begin + up_to(hour), period.end + hour + up_to(minute)}, Harm::init, Cause::subnet_manager});
  }

  Random random_;
  Staging staging_;
};

}  // namespace

const Spell* StagedNode::spell_on(int rail, std::int64_t time) const {
  const Spell* gravest = nullptr;
  for (const Spell& spell : spells) {
    if (spell.period.has(time) && spell.rail.value_or(rail) == rail &&
        (gravest == nullptr || spell.harm > gravest->harm))
      gravest = &spell;
  }
  return gravest;
}

std::vector<std::int64_t> StagedNode::moments_of_change() const {
  std::vector<std::int64_t> moments = history_lost;
  const auto add = [&](const Period& period) {
    moments.insert(moments.end(), {std::max<std::int64_t>(period.begin, 0), period.end});
  };
  for (const Spell& spell : spells) add(spell.period);
  for (const Restart& restart : restarts) add({restart.off, restart.slurmd_starts});
  for (const auto* periods : {&maintenance, &read_only, &clock_ahead, &reboot_wanted})
    std::ranges::for_each(*periods, add);
  return moments;
}

std::string Staging::description() const {
  return fmt::format("seed {}: {} nodes, {} {} rails, leaves of {}{}{}{}{}, on_degraded {}", seed, size(), rails,
                     name_of(fabric), leaf_size, has_topology ? ", topology" : "", stateless ? ", stateless" : "",
                     may_test ? ", tests" : "", config.expect ? fmt::format(", expects {}", config.expect->ports) : "",
                     name_of(config.policy.on_degraded));
}

bool is_within(const std::vector<Period>& periods, std::int64_t time) {
  return std::ranges::any_of(periods, [&](const Period& period) { return period.has(time); });
}

Staging stage_month(std::uint64_t seed, std::optional<int> nodes) { return StagingDraw{seed, nodes}.draw(); }

}  // namespace fabric_check::simulator
