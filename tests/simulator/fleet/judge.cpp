#include "tests/simulator/fleet/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tests/simulator/fleet/hardware.hpp"

namespace fabric_check::simulator {
namespace {

const std::string no_false_drain = "no false drain";
const std::string within_budget = "no drain past the budget";
const std::string healed_nodes_return = "every healed node returns";
const std::string no_wrong_resume = "no resume against a reboot, or for a test that cannot run yet";
const std::string no_idle_lock = "no reservation that changes nothing";
const std::string refusing_nodes_show = "a node that never had a link shows in Slurm";
const std::string no_lost_job = "no refused job is lost, held or left changed";
const std::string exclusions_go = "no exclusion outlives its cause";
const std::string no_harm = "no harm to a job that would have run well";
const std::string nothing_hidden = "status has all that is known, and nothing that is gone";
const std::string marks_go = "no mark outlives its fault";

bool has_words(const std::string& text, const std::string& words) { return text.find(words) != std::string::npos; }

// As a whole word, since leaf1 is not leaf12.
bool names_switch(const std::string& reason, const std::string& name) {
  return has_words(reason + " ", " " + name + " ");
}

bool is_for_silence(const std::string& reason) {
  return has_words(reason, "port-unreachable") || has_words(reason, "large-packets-lost");
}

}  // namespace

const std::vector<std::string>& fleet_promises() {
  static const std::vector all{no_false_drain,      within_budget, healed_nodes_return, no_wrong_resume, no_idle_lock,
                               refusing_nodes_show, marks_go,      no_lost_job,         exclusions_go,   no_harm,
                               nothing_hidden};
  return all;
}

void FleetJudge::breach(const std::string& promise, int node, const std::string& what, std::int64_t now) {
  score_.breaches[promise].push_back(fmt::format("{}; at {} s, n{}: {}", staging_.description(), now, node, what));
}

int FleetJudge::ports_with(int node, std::int64_t now, bool (*holds)(const Spell&)) const {
  int count = 0;
  for (int rail = 0; rail < staging_.rails; ++rail) {
    const auto afflicts = [&](const Spell& spell) {
      return spell.period.has(now) && spell.rail.value_or(rail) == rail && holds(spell);
    };
    count += std::ranges::any_of(staging_.nodes[node].spells, afflicts) ? 1 : 0;
  }
  return count;
}

// Three drops of one link, none of them before a resume by hand or under maintenance. Counters are read up to twelve
// hours apart, so six hours may take in eighteen.
bool FleetJudge::has_flapped(int node, std::int64_t now) const {
  const std::int64_t from = std::max(now - 18 * hour, nodes_[node].resumed_by_hand);
  for (int rail = 0; rail < staging_.rails; ++rail) {
    const auto drops = [&](const Spell& spell) {
      return spell.harm == Harm::down && spell.cause != Cause::maintenance && spell.rail.value_or(rail) == rail &&
             spell.period.begin > from && spell.period.begin <= now;
    };
    if (std::ranges::count_if(staging_.nodes[node].spells, drops) >= 3) return true;
  }
  return false;
}

// It has a fault of its own, and too few working ports by the site's settings.
bool FleetJudge::has_own_fault(int node, const std::string& reason, std::int64_t now) const {
  const Config& config = staging_.config;
  if (has_words(reason, "link-flapping"))
    return config.policy.findings.contains("link-flapping") && has_flapped(node, now);
  const int working = staging_.rails - ports_with(node, now, [](const Spell& /*any*/) { return true; });
  const int half = (staging_.rails + 1) / 2;
  const int needed = config.policy.on_degraded != OnDegraded::warn
                         ? staging_.rails
                         : std::max(half, config.expect.value_or(Expectation{}).ports);
  const auto is_own = [](const Spell& spell) { return spell.cause == Cause::node; };
  const auto has_had_a_link = [](const Spell& spell) {
    return spell.cause == Cause::node && spell.harm != Harm::uncabled;
  };
  return working < needed && ports_with(node, now, config.expect ? +is_own : +has_had_a_link) > 0;
}

std::vector<std::string> FleetJudge::failed_leaves(const std::vector<int>& nodes, std::int64_t now) const {
  std::vector<std::string> leaves;
  for (const int node : nodes) {
    const bool has_failed = ports_with(node, now, [](const Spell& spell) { return spell.cause == Cause::leaf; }) > 0;
    if (has_failed && std::ranges::count(leaves, staging_.leaf_of(node)) == 0) leaves.push_back(staging_.leaf_of(node));
  }
  return leaves;
}

void FleetJudge::drained(int node, const std::string& reason, const Occasion& occasion, std::int64_t now) {
  Watched& watched = nodes_[node];
  watched = {reason, now, watched.resumed_by_hand, watched.drains_for_silence + (is_for_silence(reason) ? 1 : 0)};
  if (++drained_ > std::max(1, staging_.size() * staging_.config.max_drained.amount / 100))
    breach(within_budget, node, reason, now);

  if (is_within(staging_.nodes[node].maintenance, now))
    return breach(no_false_drain, node, "under maintenance: " + reason, now);
  if (has_own_fault(node, reason, now)) {
    ++score_.own_drains;
    return;
  }
  const auto waits_for_manager = [&](int other) {
    return ports_with(other, now, [](const Spell& spell) { return spell.cause == Cause::subnet_manager; }) > 0;
  };
  const bool is_left_in_init =
      waits_for_manager(node) && has_words(reason, "the subnet manager") &&
      2 * std::ranges::count_if(occasion.nodes, waits_for_manager) <= std::ssize(occasion.nodes);
  const bool link_is_down_at_far_end =
      !is_for_silence(reason) && ports_with(node, now, [](const Spell& spell) {
                                   return spell.harm == Harm::down &&
                                          (spell.cause == Cause::leaf || spell.cause == Cause::whole_rail);
                                 }) > 0;
  const std::vector<std::string> leaves = failed_leaves(occasion.nodes, now);
  const bool is_cut_off = is_for_silence(reason) && !leaves.empty() &&
                          (occasion.got_no_reply || staging_.config.policy.on_degraded != OnDegraded::warn ||
                           staging_.config.expect.value_or(Expectation{}).ports > 1);
  const bool names_cause =
      is_left_in_init || (link_is_down_at_far_end && names_switch(reason, staging_.leaf_of(node))) ||
      (is_cut_off && (leaves.size() > 1 ? has_words(reason, "switch") : names_switch(reason, leaves.front())));
  if (names_cause) {
    ++score_.named_drains;
  } else if (!staging_.has_topology && (link_is_down_at_far_end || is_cut_off)) {
    ++score_.blind_drains;
  } else {
    breach(no_false_drain, node, reason, now);
  }
}

void FleetJudge::resumed(int node, bool slurmd_answers, std::int64_t now) {
  Watched& watched = nodes_[node];
  ++score_.resumes;
  --drained_;
  if (is_within(staging_.nodes[node].reboot_wanted, now)) breach(no_wrong_resume, node, "a reboot is wanted", now);
  const bool is_dead =
      ports_with(node, now, [](const Spell& spell) { return spell.cause == Cause::node; }) == staging_.rails;
  if (is_dead && staging_.may_test && !slurmd_answers && is_for_silence(watched.reason))
    breach(no_wrong_resume, node, "it is still dead, and slurmd is starting", now);
  watched.reason.clear();
}

void FleetJudge::resumed_by_hand(int node, std::int64_t now) {
  --drained_;
  nodes_[node].reason.clear();
  nodes_[node].resumed_by_hand = now;
}

void FleetJudge::locks_taken(int locks, int changes_made, std::int64_t now) {
  if (locks > changes_made) breach(no_idle_lock, 0, fmt::format("{} locks for {} changes", locks, changes_made), now);
}

void FleetJudge::job_refused(const std::vector<int>& nodes, const std::vector<bool>& shown_in_slurm, std::int64_t now) {
  const auto is_harmed = [&](int node) { return ports_with(node, now, [](const Spell& /*any*/) { return true; }) > 0; };
  if (std::ranges::count_if(nodes, is_harmed) != 1) return;
  const auto place = std::ranges::find_if(nodes, is_harmed) - nodes.begin();
  const StagedNode& staged = staging_.nodes[nodes[place]];
  const auto has_just_booted = [&](const Restart& restart) {
    return Period{restart.booted, restart.slurmd_starts + hour}.has(now);
  };
  const Spell* spell = staged.spell_on(0, now);
  if (spell != nullptr && spell->harm == Harm::uncabled && std::ranges::none_of(staged.restarts, has_just_booted) &&
      !shown_in_slurm[place])
    breach(refusing_nodes_show, nodes[place], "it refused a job", now);
}

// A link that has dropped three times is a fault in itself, for as long as it is remembered.
void FleetJudge::job_checked(const std::vector<int>& nodes, const JobStart& start, std::int64_t now) {
  int sound_rails = 0;
  for (int rail = 0; rail < staging_.rails; ++rail) {
    const auto works = [&](int node) { return staging_.nodes[node].spell_on(rail, now) == nullptr; };
    sound_rails += std::ranges::all_of(nodes, works) ? 1 : 0;
  }
  const auto complain = [&](const char* what) { breach(no_harm, nodes.front(), what, now); };
  if (start.runs && start.fewest_ports.value_or(sound_rails) < sound_rails) complain("a job loses a rail that works");
  const auto flaps = [&](int node) { return has_flapped(node, now); };
  if (sound_rails < staging_.rails || !start.all_answered || std::ranges::any_of(nodes, flaps)) return;
  if (!start.runs) complain("a healthy job is refused");
  if (start.runs && start.was_told) complain("a healthy job is warned or corrected");
  if (start.seconds > 1) complain("a healthy job waits");
}

void FleetJudge::job_left_nodes(const Work& work, const SchedulerState& slurm, std::int64_t now) {
  const JobRecord& record = slurm.other_jobs.at(work.id);
  const auto complain = [&](const char* what) { breach(no_lost_job, 0, fmt::format("job {} {}", work.id, what), now); };
  if (!record.pending || slurm.held) return complain("is failed or held");
  if (record.begin > record.submitted + hour) complain("waits for more than an hour");
  if (record.priority < usual_priority) complain("has lost its priority");
  if (record.requeueable != work.requeueable) complain("has another --requeue");
  if (staging_.size() - std::ssize(record.queued.excluded) < work.nodes) complain("is left too few nodes");
  if (!slurm.reservations.empty()) complain("leaves a reservation behind");
}

void FleetJudge::job_runs(const Work& work, const JobRecord& record, int restarts_hidden, std::int64_t now) {
  score_.restarted_jobs += work.refusals > 0 ? 1 : 0;
  if (record.priority != usual_priority || restarts_hidden != work.refusals)
    breach(no_lost_job, 0, fmt::format("job {} runs with a pinned priority, or sees a restart", work.id), now);
}

// A quiet node has a health check only twice a day here. Any node that the job was on may be the one to lift it.
void FleetJudge::look_at_exclusions(const Work& work, const JobRecord& record, std::int64_t now) {
  const auto has_long_been_well = [&](int node) {
    return std::ranges::none_of(staging_.nodes[node].spells, [&](const Spell& spell) {
      return spell.period.begin <= now && spell.period.end > now - 13 * hour;
    });
  };
  if (record.queued.excluded.empty() || now < record.submitted - month_begins + 13 * hour) return;
  if (std::ranges::all_of(work.tried_nodes, has_long_been_well))
    breach(exclusions_go, 0, fmt::format("job {} still excludes {}", work.id, record.queued.excluded.front()), now);
}

void FleetJudge::job_never_ran(const Work& work, std::int64_t now) {
  breach(no_lost_job, 0, fmt::format("job {} was refused {} times, and never ran", work.id, work.refusals), now);
}

// Since when nothing has stood in the way of its return. A link's drops tell against it for six hours.
std::int64_t FleetJudge::well_since(int node, std::int64_t now) const {
  const StagedNode& staged = staging_.nodes[node];
  std::int64_t since = nodes_[node].drained_at;
  const auto wait_for = [&](const Period& period, std::int64_t longer) {
    if (period.begin <= now) since = std::max(since, period.end + longer);
  };
  const bool counts_drops = staging_.config.policy.findings.contains("link-flapping");
  for (const Spell& spell : staged.spells)
    wait_for(spell.period, counts_drops && spell.harm == Harm::down ? 6 * hour : 0);
  for (const Period& period : staged.reboot_wanted) wait_for(period, 0);
  for (const Period& period : staged.clock_ahead) wait_for(period, counts_drops ? 6 * hour : 0);
  // Its test needs partners that it can reach.
  for (int other = 0; is_for_silence(nodes_[node].reason) && other < staging_.size(); other += staging_.leaf_size) {
    for (const Spell& spell : staging_.nodes[other].spells) {
      if (spell.cause == Cause::leaf) wait_for(spell.period, 0);
    }
  }
  return since;
}

void FleetJudge::look_at_drains(std::int64_t now) {
  for (int node = 0; node < staging_.size(); ++node) {
    Watched& watched = nodes_[node];
    if (watched.reason.empty() || watched.is_overdue) continue;
    // After two quiet hours the simulator runs a health check only each hour. A test also waits for a job to end.
    const std::int64_t probation = staging_.config.probation.count()
                                   << std::clamp(watched.drains_for_silence - 1, 0, 10);
    const std::int64_t allowed = 4 * hour + (is_for_silence(watched.reason) ? probation + 12 * hour : 0);
    watched.is_overdue = now - well_since(node, now) > allowed;
    if (watched.is_overdue) breach(healed_nodes_return, node, watched.reason, now);
  }
}

void FleetJudge::status_is_wrong(int node, const std::string& what, std::int64_t now) {
  breach(nothing_hidden, node, what, now);
}

void FleetJudge::look_at_comment(int node, const std::string& comment, std::int64_t now) {
  for (const char* kind : {" degraded/", " faulty/", " probation/"}) {
    if (has_words(comment, kind)) breach(marks_go, node, comment, now);
  }
}

}  // namespace fabric_check::simulator
