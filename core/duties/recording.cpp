#include "core/duties/recording.hpp"

#include "core/base/text.hpp"
#include "core/checks/links/links.hpp"
#include "core/decide/switch_blame.hpp"
#include "core/duties/enacting.hpp"
#include "core/duties/steering.hpp"
#include "core/duties/telling.hpp"
#include "core/policy/drains/switch_review.hpp"
#include "core/policy/drains/weights.hpp"
#include "core/policy/ledger/journal.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/policy/ledger/standing_findings.hpp"
#include "core/policy/records/node_marks.hpp"
#include "core/policy/records/recovery.hpp"

namespace fabric_check {
namespace {

// A fault costs one write to the controller, whether or not the Weight changes too.
Result<> write_changes(const Duty& duty, const PoolNode& node, const std::string& comment, std::uint32_t weight) {
  const auto new_weight = weight == node.weight ? std::nullopt : std::optional{weight};
  if (comment != node.comment) return duty.controller->set_node_comment(duty.node, comment, new_weight);
  return new_weight ? duty.controller->set_node_weight(duty.node, weight) : Result<>{};
}

struct Synced {
  History history;
  bool under_maintenance = false;
};

Result<Synced> write_comment(const Duty& duty, std::optional<bool> goes_last) {
  const Result<PoolNode> node = duty.controller->load_node(duty.node);
  if (!node) return tl::unexpected(node.error());
  if (node->drained_by_us()) duty.own->set_known_undrained(false);
  const std::int64_t now = duty.own->wall_clock();
  const History history = duty.own->update_history([&](History known) {
    // A prolog may have drained the node since the controller answered.
    const bool is_stale = known.drain && node->in_service() && !duty.own->is_known_undrained();
    return is_stale ? known : in_step_with(brought_up_to(std::move(known), duty.own->boot(), now), *node, now);
  });
  const Marks marks = marks_of(history);
  const std::string comment = with_own_marks(node->comment, marks);
  const std::uint32_t weight = goes_last ? weight_if(*goes_last, LastFor::own_fault, node->weight) : node->weight;
  return write_changes(duty, *node, comment, weight).map([&] {
    const auto note_as_written = [&](History known) {
      known.published = marks;
      known.goes_last = goes_last.value_or(known.goes_last);
      return known;
    };
    return Synced{duty.own->update_history(note_as_written), node->under_maintenance};
  });
}

Synced sync_and_look(const Duty& duty, History history, std::optional<bool> goes_last) {
  // Set the note before asking Slurm, so that whoever drains the node meanwhile clears the note again.
  duty.own->set_known_undrained(true);
  Result<Synced> synced =
      duty.ask_controller(duty.limit(comment_share), [duty, goes_last] { return write_comment(duty, goes_last); });
  if (synced) return std::move(*synced);
  duty.own->set_known_undrained(false);
  duty.own->log("the node's Comment is not up to date: " + synced.error());
  return {std::move(history)};
}

void clear_switch_if_passed(const Duty& duty, const NodeCheck& check, const Mark& suspect) {
  if (!clears_switch(suspect, check.verdict, check.nodes_heard())) return;
  const Result<bool> cleared = duty.ask_controller(duty.limit(comment_share), [suspect, controller = duty.controller] {
    return Result<bool>{take_back_suspicion(suspect, *controller)};
  });
  if (!cleared.value_or(false)) return duty.own->log("the switch is still marked: the Comment could not be updated");
  duty.own->update_history([](History history) {
    history.suspect_switch.reset();
    return history;
  });
}

// The deciding node has already logged the excuses of all nodes.
void log_own_excuses(const Duty& duty, const NodeCheck& check) {
  if (check.verdict.decider == check.rank) return;
  Grouped<Ruling> own;
  for (const auto& [ruling, ranks] : check.verdict.rulings) add_to(own, ruling, ranks.within(RankSet::of(check.rank)));
  for (const std::string& line : excuse_lines(own, check.hosts, duty.config)) duty.own->log(line);
}

// A drain may take effect even if the controller answers too late, or the verdict does not reach this node.
bool may_have_been_drained(const NodeCheck& check) {
  const auto is_grave = [](const Ruling& ruling) {
    return ruling.action == Action::drain || ruling.excuse == Excuse::no_answer;
  };
  return ranks_where(check.verdict.rulings, is_grave).has(check.rank) ||
         (check.hosts.size() > 1 && !check.verdict.decider);
}

Occasion occasion_of(const Duty& duty) {
  if (duty.is_test) return duty.is_sweep ? Occasion::sweep : Occasion::test;
  return duty.job && !duty.is_roots_job ? Occasion::users_job : Occasion::other;
}

// The topology is looked up only while an uplink is in doubt, so that a healthy job costs no call.
Reach reach_of(const Duty& duty, const NodeCheck& check, const History& history) {
  const auto doubts_uplink = [](const PortRecord& record) {
    const PortFinding* finding = finding_like(record, checks::switch_suspect.code);
    return finding != nullptr && !finding->gone;
  };
  if (!check.had_peers() || std::ranges::none_of(history.ports, doubts_uplink)) return Reach::own_leaf;
  const Result<SwitchTree> tree = duty.ask_controller(duty.limit(comment_share), [controller = duty.controller] {
    return Result<SwitchTree>{controller->switch_tree()};
  });
  if (!tree) return Reach::own_leaf;
  const Switch* leaf = leaf_of(*tree, duty.node);
  return leaf == nullptr || crosses(check.nodes_heard(), leaf->nodes) ? Reach::other_leaves : Reach::own_leaf;
}

Marks losses_in(const History& history) {
  Marks losses = marks_of(history);
  std::erase_if(losses, [](const Mark& mark) {
    return !mark.shows_loss() && mark.kind != marks::drained && mark.kind != marks::relinked;
  });
  return losses;
}

void tell_of_losses(const Duty& duty, const History& before, const History& history,
                    const std::vector<Finding>& degraded) {
  if (duty.config.notify.empty()) return;
  const Marks earlier = losses_in(before);
  const Marks losses = losses_in(history);
  const bool has_lost_more = std::ranges::any_of(
      losses, [&](const Mark& mark) { return mark.kind != marks::relinked && !contains(earlier, mark); });
  const bool watches_for_an_end = !history.told_incidents.empty() && (!duty.job || losses != earlier);
  if (degraded.empty() && !has_lost_more && !watches_for_an_end) return;

  std::vector<Notice> lost_rails;
  lost_rails.reserve(degraded.size());
  for (const Finding& lost : degraded)
    lost_rails.push_back({NoticeKind::degraded, duty.node, lost.code, lost.port, lost.message});
  // Slurm ends every process that a test's task has started, so a test cannot leave this to a background process.
  if (duty.is_test) return tell_site(duty, lost_rails);
  duty.own->tell_site_later(lost_rails);
}

}  // namespace

History sync_with_slurm(const Duty& duty, History history, std::optional<bool> goes_last) {
  return sync_and_look(duty, std::move(history), goes_last).history;
}

History record_check(const Duty& duty, const NodeCheck& check, const std::function<History(History)>& more) {
  OwnNode& own = *duty.own;
  if (may_have_been_drained(check)) own.set_known_undrained(false);
  log_own_excuses(duty, check);
  History before = own.history();
  const auto neighbours = ask_neighbours(duty, check, before);
  const Reach reach = reach_of(duty, check, before);
  std::optional<CounterSample> sample = check.counters;
  if (!sample && check.has_read_node()) sample = own.sample_counters(check.inventory.ports, duty.limit(counters_share));

  std::vector<Finding> degraded;
  std::vector<CounterEvent> risen;
  const std::int64_t now = own.wall_clock();
  History history = own.update_history([&](History known) {
    before = known;
    Entry entry = enter_check(brought_up_to(std::move(known), own.boot(), now), check, now);
    degraded = std::move(entry.newly_degraded);
    if (sample) entry.history = with_sample(std::move(entry.history), *sample, "", risen);
    if (!duty.is_for_switch)
      entry.history = with_findings(std::move(entry.history), check, occasion_of(duty), reach, duty.config.policy, now);
    return more(with_neighbours(std::move(entry.history), neighbours));
  });
  if (duty.job) own.add_to_journal(job_entries(check, *duty.job, duty.config.mode, now));
  Marks entries = node_entries(before, history, now);

  for (const Finding& lost : degraded) own.log(lost.port + " is degraded [" + lost.code + "]");
  if (history.suspect_switch) clear_switch_if_passed(duty, check, *history.suspect_switch);
  if (!risen.empty()) {
    own.tell_running_jobs(risen);
    history = own.history();
  }
  wake_waiting_jobs(duty, check, history);
  // The Comment lists the jobs that still exclude this node.
  if (!history.waiting_jobs.empty()) history.waiting_jobs = own.history().waiting_jobs;
  // Links that drop under a maintenance reservation do not count as flapping, and only Slurm can tell of one.
  const auto is_drop = [](const CounterEvent& rise) { return contains(drop_counters, rise.counter); };
  const bool asks_about_drops = !duty.job && std::ranges::any_of(risen, is_drop);
  const std::optional<bool> goes_last = goes_last_if_due(duty, history);
  // Whoever tests a node wants its Comment right, even if it has been overwritten.
  if (has_news(history) || asks_about_drops || goes_last || (duty.is_test && !duty.is_for_switch)) {
    Synced synced = sync_and_look(duty, std::move(history), goes_last);
    history = std::move(synced.history);
    // A cable that is pulled for maintenance is not a bad cable.
    if (synced.under_maintenance)
      std::erase_if(entries, [](const Mark& entry) { return entry.kind == journal::found; });
  }
  own.add_to_journal(entries);
  tell_of_losses(duty, before, history, degraded);
  return history;
}

void record_obstacle(const Duty& duty, const std::optional<Finding>& obstacle) {
  const std::int64_t now = duty.own->wall_clock();
  const History before = duty.own->history();
  if (!obstacle && with_obstacle(before, obstacle, now) == before) return;
  History history =
      duty.own->update_history([&](History known) { return with_obstacle(std::move(known), obstacle, now); });
  duty.own->add_to_journal(node_entries(before, history, now));
  // A health check also puts back a mark that was overwritten.
  if (has_news(history) || (obstacle && !duty.job)) sync_with_slurm(duty, std::move(history));
}

std::vector<CounterEvent> record_counters(const Duty& duty, const std::vector<Port>& ports, const std::string& job) {
  std::vector<CounterEvent> risen;
  const auto sample = duty.own->sample_counters(ports, duty.limit(counters_share));
  if (!sample) return risen;
  History before;
  const History history = duty.own->update_history([&](History known) {
    before = known;
    known = brought_up_to(std::move(known), duty.own->boot(), sample->time);
    known = with_sample(with_ports(std::move(known), ports, sample->time), *sample, job, risen);
    return risen.empty() ? known : with_counter_findings(std::move(known), duty.config.policy, sample->time);
  });
  duty.own->add_to_journal(node_entries(before, history, sample->time));
  return risen;
}

std::map<std::string, Neighbour> ask_neighbours(const Duty& duty, const NodeCheck& check, const History& history) {
  std::vector<Port> ports = check.inventory.ports;
  std::erase_if(ports, [&](const Port& port) {
    const PortFacts* facts = port_named(check.profile, port.label());
    const PortRecord* record = record_of(history, port);
    return port.fabric != Fabric::ib || !port.has_link() || facts == nullptr || is_internal(facts->use) ||
           (duty.job && record != nullptr && record->far_end);
  });
  if (ports.empty()) return {};
  std::map<std::string, Neighbour> neighbours = duty.own->ask_neighbours(ports, duty.limit(neighbours_share));
  for (const Port& port : ports) neighbours.try_emplace(port.label());
  return neighbours;
}

History with_neighbours(History history, const std::map<std::string, Neighbour>& neighbours) {
  for (const auto& [label, neighbour] : neighbours) {
    std::optional<Neighbour>& known = record_named(history, label).far_end;
    if (!known || !neighbour.guid.empty()) known = neighbour;
  }
  return history;
}

}  // namespace fabric_check
