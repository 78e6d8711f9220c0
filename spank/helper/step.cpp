// The check of one step on one node. Whether it talks to the other nodes depends only on what all of them share.
#include <fmt/core.h>
#include <unistd.h>

#include "core/check/run.hpp"
#include "core/judge/decision.hpp"
#include "core/judge/memlock.hpp"
#include "core/model/text.hpp"
#include "core/observe/libraries.hpp"
#include "core/transport/correct.hpp"
#include "core/transport/launchers.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/relay.hpp"
#include "spank/helper/step_orders.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/slurm_channel.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_environment_bytes = 16 << 20;
constexpr int progress_lines = 10;

void emit(const std::vector<Directive>& directives) {
  std::string stream;
  for (const Directive& directive : directives) stream += encode_directive(directive);
  write_all(STDOUT_FILENO, stream);
}

class StepCheck {
 public:
  explicit StepCheck(const StepRequest& request)
      : step_{.request = request}, deadline_(Clock::now() + std::chrono::milliseconds{request.timeout_ms} * 19 / 20) {
    step_.given = parse_environment(or_throw(read_file(request.environment_file(), max_environment_bytes)));
    step_.original = without_our_changes(step_.given);
    step_.memlock = take_memlock(variable_in(step_.given, propagated_memlock_variable));
    if (getuid() == 0) step_.memlock = {};
    node_ = variable_in(step_.given, "SLURMD_NODENAME");
    config_ = or_throw(site_config(request.config, node_));
    step_.options = or_throw(parse_options(request.items.value_or("")));
    if (!step_.options.fabric) step_.options.fabric = fabric_asked_by(step_.original);
    relay_ = step_.given.contains(relay_variable);
    find_stored();
  }

  void run() {
    const StepRequest& request = step_.request;
    if (config_.mode == Mode::off) return;
    if (stored_ && refused_by_prolog()) return refuse_as_stored();
    if (step_.options.off) return;
    if (request.script) return check_script();
    const Hosts hosts = or_throw(expand_hosts(variable_in(step_.given, "SLURM_STEP_NODELIST")));
    // A heterogeneous step lists the nodes of all its components.
    const bool has_peers = request.nodes > 1 && std::ssize(hosts) == request.nodes;
    const bool may_probe =
        request.typed || (request.items && (!passed_on_ || (stored_->verdict.verified() && !reusable())));
    if (has_peers && (may_probe || relay_ || (reusable() && !is_plain()))) return check_with_peers(hosts, may_probe);
    if (stored_) return apply_stored();
    if (hosts.size() > 1) throw std::runtime_error("a heterogeneous step can use only its job's stored result");
    pass_one_node();
  }

 private:
  void find_stored() {
    auto result = decode_result(variable_in(step_.given, result_variable));
    passed_on_ = result && result->job == step_.request.job;
    if (!passed_on_) result = read_result(applied_results, step_.request.job);
    if (!result) return;
    stored_hosts_ = expand_hosts(result->hosts).value_or(Hosts{});
    stored_rank_ = rank_of(stored_hosts_, node_).value_or(-1);
    if (stored_rank_ >= 0) stored_ = std::move(*result);
    passed_on_ = passed_on_ && stored_;
    // The script's own check has shown these already.
    if (passed_on_ && !step_.request.typed) step_.options.full = step_.options.verbose = false;
  }

  [[nodiscard]] bool refused_by_prolog() const {
    const bool waived = stored_->verdict.waived || (config_.allow_waiver && (step_.options.warn || step_.options.off));
    return stored_->verdict.outcome == Outcome::failed && !waived;
  }

  // The stored result holds for the fabric that this step wants.
  [[nodiscard]] bool reusable() const {
    if (!stored_ || !stored_->verdict.verified() || !stored_->verdict.choice || step_.options.full) return false;
    const Fabric fabric = stored_->verdict.choice->fabric;
    return step_.options.fabric.value_or(fabric) == fabric && value_of(stored_->verdict.nodes, stored_rank_) != nullptr;
  }

  // Nothing of the user's has to be judged, so each node can work out its own changes.
  [[nodiscard]] bool is_plain() const {
    const auto judged = [](const auto& entry) { return is_transport_variable(entry.first); };
    return !step_.options.fabric && step_.options.export_when != ExportWhen::always &&
           std::none_of(step_.original.begin(), step_.original.end(), judged) &&
           !job_libfabric(step_.original, step_.request.program);
  }

  [[nodiscard]] Choice stored_choice() const {
    Choice choice = stored_->verdict.choice.value_or(Choice{});
    choice.asked = step_.options.fabric == choice.fabric;
    return choice;
  }

  LocalMachine& make_machine(bool reuses) {
    NodeContext context = live_context(config_, node_);
    context.options = step_.options;
    context.environment = step_.original;
    context.memlock = step_.memlock;
    context.providers = providers_ =
        check_providers(step_.original, step_.request.program, deadline_ - time_left() / 2);
    if (reuses) context.stored_ports = value_of(stored_->verdict.nodes, stored_rank_)->usable;
    return machine_.emplace(std::move(context));
  }

  [[nodiscard]] Duration time_left() const { return deadline_ - Clock::now(); }

  void check_with_peers(const Hosts& hosts, bool may_probe) {
    const StepRequest& request = step_.request;
    SlurmChannel channel{
        hosts, request.rank, [&](int peer) { return request.directory(peer) + "/socket"; },
        fmt::format("step {}.{} {}", request.job, request.step, variable_in(step_.given, "SLURM_RESTART_COUNT"))};
    const bool reuses = !request.typed && reusable();
    const Job job{hosts, step_.options, reuses ? std::optional{stored_choice()} : std::nullopt, may_probe};
    LocalMachine& machine = make_machine(reuses);
    const Time started = Clock::now();
    const Timing timing{time_left()};
    or_throw(open_slurm());
    machine.survey_ahead(first_plan(job));
    Participant participant{job,
                            request.rank,
                            machine,
                            channel,
                            timing,
                            started,
                            {.round_begins = [&](const Plan& plan) { show_progress(plan); }}};
    run_to_end(participant, [&](const Verdict& verdict) { take_verdict(verdict, hosts, reuses); });
    if (refused_ && participant.left_some_out()) emit({{Order::end_step}});
  }

  static void show_progress(const Plan& plan) {
    const int rounds = full_rounds(plan.nodes.size());
    if (plan.purpose != Purpose::measure || plan.pairing % (1 + rounds / progress_lines) != 0) return;
    emit({{Order::say, "", fmt::format("measuring pairs: round {} of {}", plan.pairing + 1, rounds)}});
  }

  void take_verdict(const Verdict& verdict, const Hosts& hosts, bool reuses) {
    const int rank = step_.request.rank;
    // If nobody decided, the first node speaks, or the second in place of a silent first.
    const bool speaks =
        verdict.decider ? *verdict.decider == rank : rank == 0 || (rank == 1 && ranks_in(verdict.findings).has(0));
    StoredResult result{step_.request.job, seconds_since_epoch(), 0, fold_hosts(hosts), verdict};
    if (relay_) return emit({{Order::output, "", speaks ? encode_result(result) + "\n" : ""}, {Order::complete}});
    if (reuses && verdict.outcome == Outcome::unknown) return apply_stored();
    if (reuses) add_stored_findings(result.verdict, hosts);
    deliver(result, hosts, rank, speaks);
  }

  // What the prolog found on this step's nodes still holds.
  void add_stored_findings(Verdict& verdict, const Hosts& hosts) const {
    if (!verdict.verified()) return;
    for (const auto& [finding, ranks] : stored_->verdict.findings) {
      for (const std::string& host : hosts_of(stored_hosts_, ranks)) {
        if (const auto rank = rank_of(hosts, host)) add_to(verdict.findings, finding, RankSet::of(*rank));
      }
    }
    conclude_again(verdict);
  }

  // A result that was passed on has lost its findings, but not its outcome.
  void conclude_again(Verdict& verdict) const {
    conclude(verdict, step_.options, false);
    if (reusable()) verdict.outcome = std::max(verdict.outcome, std::min(stored_->verdict.outcome, Outcome::warning));
  }

  void check_script() {
    const Hosts hosts = or_throw(expand_hosts(variable_in(step_.given, "SLURM_JOB_NODELIST")));
    const auto rank = rank_of(hosts, node_);
    if (hosts.size() == 1 || !rank) return pass_one_node();
    const bool enough = stored_ && (!stored_->verdict.verified() || (reusable() && is_plain() && !passed_on_));
    // Without the option, a variable that asks for another fabric is no reason to probe.
    if (enough || (stored_ && !reusable() && !step_.request.items)) {
      StoredResult result = *stored_;
      if (!enough) result.verdict.nodes.clear();
      return deliver_with_repair(result, stored_hosts_, stored_rank_);
    }
    const std::string items = step_.request.items ? *step_.request.items + "," : "";
    StoredResult result = or_throw(check_allocation(step_.original, items, std::ssize(hosts),
                                                    deadline_ + extra_time(step_.options, std::ssize(hosts))));
    if (reusable()) add_stored_findings(result.verdict, hosts);
    const Hosts checked = or_throw(expand_hosts(result.hosts));
    deliver_with_repair(result, checked, rank_of(checked, node_).value_or(0));
  }

  void apply_stored() {
    StoredResult result = *stored_;
    Verdict& verdict = result.verdict;
    verdict.waived = true;
    if (!reusable()) {
      verdict.nodes.clear();
      return deliver(result, stored_hosts_, stored_rank_, step_.request.rank == 0);
    }
    if (!machine_) make_machine(true).survey({.purpose = Purpose::recall});
    Choice choice = stored_choice();
    choice.providers = providers_;
    verdict.choice = choice;
    const Settlement own = machine_->settle(choice, std::nullopt);
    // The stored changes are those of a plain environment.
    if (!is_plain()) verdict.nodes.clear();
    for (auto& [node, ranks] : verdict.nodes) ranks = ranks.without(RankSet::of(stored_rank_));
    std::erase_if(verdict.nodes, [](const Group<Settlement>& group) { return group.ranks.empty(); });
    add_to(verdict.nodes, own, RankSet::of(stored_rank_));
    deliver_with_repair(result, stored_hosts_, stored_rank_);
  }

  void deliver_with_repair(StoredResult& result, const Hosts& hosts, int rank) {
    Verdict& verdict = result.verdict;
    if (verdict.verified() && verdict.choice && verdict.choice->fabric != Fabric::tcp && is_repairable(step_.memlock)) {
      add_to(verdict.findings, judge_memlock(step_.memlock).value_or(Finding{}), RankSet::all(std::ssize(hosts)));
    }
    if (verdict.verified()) conclude_again(verdict);
    deliver(result, hosts, rank, step_.request.rank == 0);
  }

  void deliver(const StoredResult& result, const Hosts& hosts, int rank, bool speaks) {
    const Verdict& verdict = result.verdict;
    refused_ = verdict.outcome == Outcome::failed && !verdict.waived && !step_.options.warn;
    if (speaks) emit(message_orders(step_, verdict, hosts, refused_));
    if (refused_) return emit({{Order::refuse}, {Order::complete}});
    emit(environment_orders(step_, result, rank));
    const Settlement* own = value_of(verdict.nodes, rank);
    if (machine_ && own != nullptr && verdict.choice && verdict.verified()) {
      emit(locality_orders(step_, *machine_, *verdict.choice, own->usable));
    }
    emit({{Order::complete}});
  }

  void refuse_as_stored() {
    if (step_.request.rank == 0) emit(message_orders(step_, stored_->verdict, stored_hosts_, true));
    emit({{Order::refuse}, {Order::complete}});
    // The prolog may have been unable to reach the controller. A user may requeue their own job.
    if (step_.request.script && open_slurm()) requeue_job(step_.request.job, false);
  }

  void pass_one_node() {
    const Verdict verdict{
        .outcome = Outcome::ok, .decider = 0, .choice = Choice{}, .coverage = "nothing: one node needs no fabric"};
    deliver({.job = step_.request.job, .hosts = node_, .verdict = verdict}, {node_}, 0, true);
  }

  StepFacts step_;
  Time deadline_;
  std::string node_;
  Config config_;
  bool relay_ = false;
  std::optional<StoredResult> stored_;
  bool passed_on_ = false;  // It came from the job's script, and so every node has it.
  Hosts stored_hosts_;
  int stored_rank_ = -1;
  std::optional<Providers> providers_;
  std::optional<LocalMachine> machine_;
  bool refused_ = false;
};

}  // namespace

Exit run_step(const StepRequest& request) {
  try {
    StepCheck{request}.run();
  } catch (const std::exception& error) {
    emit({{Order::give_up, "", error.what()}});
    return Exit::unknown;
  }
  emit({{Order::complete}});
  return Exit::usable;
}

}  // namespace fabric_check
