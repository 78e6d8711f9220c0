// The check of one step on one node.
#include <fmt/core.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/duties/time_shares.hpp"
#include "core/model/memlock.hpp"
#include "core/node/run.hpp"
#include "core/observe/libraries/libraries.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/launchers.hpp"
#include "core/step/step_nodes.hpp"
#include "core/step/step_orders.hpp"
#include "core/step/step_route.hpp"
#include "core/step/step_rules.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/slurm/addresses.hpp"
#include "spank/slurm/jobs.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/slurm_channel.hpp"
#include "spank/step/advice_given.hpp"
#include "spank/step/own_requeue.hpp"
#include "spank/step/relay.hpp"
#include "spank/step/silent_nodes.hpp"
#include "spank/step/step_records.hpp"
#include "spank/step/task_image.hpp"
#include "spank/step/whole_allocation.hpp"

namespace fabric_check {
namespace {

constexpr int progress_lines = 10;

void emit(const std::vector<Directive>& directives) { write_all(STDOUT_FILENO, encode_directives(directives)); }

void show_progress(const Plan& plan) {
  const int rounds = full_rounds(plan.nodes.size());
  if (plan.purpose != Purpose::measure) return;
  if (plan.pairing == rounds) emit({{Order::say, "", "measuring again: a port looks slow, or has lost packets"}});
  if (plan.pairing >= rounds || plan.pairing % (1 + rounds / progress_lines) != 0) return;
  emit({{Order::say, "", fmt::format("measuring pairs: round {} of {}", plan.pairing + 1, rounds)}});
}

class StepCheck {
 public:
  explicit StepCheck(const StepRequest& request) : step_{.request = request} {
    step_.given = parse_environment(or_throw(read_file(request.environment_file(), max_environment_bytes)));
    step_.original = without_our_changes(step_.given);
    step_.memlock = take_memlock(variable_in(step_.given, propagated_memlock_variable));
    if (getuid() == 0) step_.memlock = {};
    node_ = variable_in(step_.given, "SLURMD_NODENAME");
  }

  void run() {
    const StepRequest& request = step_.request;
    const Result<Options> options = parse_options(request.items.value_or(""));
    earlier_ = PlacedResult::from(read_result(applied_results, request.job), request.job, node_);
    // The job's own variable can be forged, which changes no more than its own check.
    const std::string partition =
        earlier_ ? earlier_->result.partition : variable_in(step_.given, "SLURM_JOB_PARTITION");
    const Result<Config> config =
        site_config(request.config, node_).map([&](const Config& site) { return site.in_partition(partition); });
    announce_timeout(config.value_or(Config{}).timeout);
    if (earlier_ && stops_the_step(earlier_->verdict(), config, options)) return refuse_for_prolog(*earlier_);
    config_ = or_throw(config);
    step_.options = or_throw(options);
    if (earlier_ && config_.hide_dead_ports) step_.hidden = hidden_by(*earlier_, step_.options);
    if (request.script && earlier_) emit(restart_count_orders(step_.given, earlier_->verdict().own_restarts));
    if (config_.mode != Mode::off && !step_.options.off) check();
  }

 private:
  // The plugin ends this process after that long.
  void announce_timeout(Duration timeout) {
    if (step_.given.contains(relay_variable)) timeout = relay_share.of(timeout);
    deadline_ = started_ + helper_share.of(timeout);
    emit({{Order::timeout, "", std::to_string(std::chrono::floor<std::chrono::milliseconds>(timeout).count())}});
  }

  void check() {
    const StepRequest& request = step_.request;
    Options& options = step_.options;
    image_ = image_of_task(request, step_.original);
    files_ = library_settings_in(image_, step_.original);
    if (image_.has_fixed_environment) options.export_when = ExportWhen::never;
    // Only the option, or the prolog, may refuse a job.
    if (!request.items) options.warn = true;
    const auto passed_on =
        PlacedResult::from(decode_result(variable_in(step_.given, result_variable)), request.job, node_);
    if (request.script && earlier_ && !earlier_->verdict().earlier_refusal.empty())
      emit(
          {{Order::say, "",
            "an earlier run of this job was refused and requeued: " + printable(earlier_->verdict().earlier_refusal)}});
    if (request.script && earlier_ && !earlier_->verdict().earlier_move.empty())
      emit({{Order::say, "",
             "an earlier run of this job lost its fabric, and was requeued: " +
                 printable(earlier_->verdict().earlier_move)}});
    if (passed_on) earlier_ = passed_on;
    // The script's own check has shown these already.
    if (passed_on && !request.typed) options.full = options.verbose = false;

    const auto [hosts, component, follows] = or_throw(step_nodes(request, step_.given));
    is_component_ = component;
    step_.follows_a_component = follows;
    // The prolog only warns of a firewall, and the option refuses.
    const bool too_lenient = request.items && !passed_on && earlier_ && earlier_->is_firewalled_tcp();
    const bool fits = earlier_ && earlier_->fits(options) && !too_lenient;
    const Route route = choose_route(
        {.script = request.script,
         .has_peers = hosts.size() > 1,
         .has_option = request.items.has_value(),
         .typed = request.typed,
         .relay = step_.given.contains(relay_variable),
         .stored = earlier_ ? std::optional{earlier_->verdict().outcome} : std::nullopt,
         .passed_on = passed_on.has_value(),
         .fits = fits,
         .came_late = earlier_ && earlier_->verdict().silent.has(earlier_->rank),
         // Files may differ by node, and the nodes of a step must all go one way.
         .plain = has_plain_environment() && !(request.script && (may_matter(files_) || names_withheld_port())),
         .alike = differs_only_in_variables() && earlier_->verdict().alike && !(fits && names_untried_path())});
    known_silent_ = known_silent_nodes(step_, hosts, earlier_);
    if (!fits || route == Route::probe) earlier_.reset();
    if (route == Route::alone) return check_one_node(hosts);
    if (route == Route::stored) return apply_earlier(earlier_.value(), hosts);
    if (route == Route::allocation) return check_from_script(hosts);
    meet_peers(hosts);
  }

  // Finding it reads the program and its libraries, so that is done once. Nothing of an image's is loaded.
  const std::optional<std::string>& libfabric() {
    if (!libfabric_)
      libfabric_.emplace(image_.is_container ? std::nullopt : job_libfabric(step_.original, step_.request.program));
    return *libfabric_;
  }

  // From the job that the stored result was made for.
  bool differs_only_in_variables() {
    return earlier_ && !step_.options.fabric && step_.options.export_when != ExportWhen::always && !libfabric();
  }

  bool has_plain_environment() { return has_no_transport_variable(step_.original) && differs_only_in_variables(); }

  // The prolog may have run outside the job's cgroup, and found ports usable that the job was not given.
  bool lacks_stored_port() {
    if (!earlier_ || !earlier_->verdict().verified() || earlier_->own() == nullptr) return false;
    const std::vector<std::string>& usable = earlier_->own()->usable;
    if (usable.empty()) return false;
    const std::vector<PortFacts>& ports = machine().look().ports;
    return std::any_of(ports.begin(), ports.end(),
                       [&](const PortFacts& port) { return port.withheld() && contains(usable, port.label()); });
  }

  // Only the step can probe a user's own path. Identical nodes all give the same result here, unless the result depends
  // on their partition tables.
  bool names_untried_path() {
    if (step_.request.typed || !names_path(step_.original, {}) || earlier_->own() == nullptr) return false;
    if (names_partition(step_.original, {})) return true;
    const std::vector<TriedPath> tried = earlier_choice().value_or(Choice{}).paths;
    return std::ranges::any_of(machine().look().paths, [&](const NamedPath& named) {
      return std::ranges::count(tried, named.path, &TriedPath::path) == 0;
    });
  }

  bool names_withheld_port() {
    const auto has_changes = [](const Settlement& node) { return !node.changes.empty(); };
    return !ranks_where(earlier_->verdict().nodes, has_changes).empty() && lacks_stored_port();
  }

  [[nodiscard]] std::optional<Choice> earlier_choice() const {
    std::optional<Choice> choice = earlier_ ? earlier_->verdict().choice : std::nullopt;
    if (choice) choice->asked = choice->asked || step_.options.fabric == choice->fabric;
    return choice;
  }

  LocalMachine& machine() {
    if (machine_) return *machine_;
    NodeContext context = live_context(config_, node_);
    context.options = step_.options;
    context.environment = step_.original;
    context.library_files = files_;
    context.memlock = step_.memlock;
    context.providers =
        check_providers(libfabric(), step_.original, Clock::now() + providers_share.of(deadline_ - Clock::now()));
    if (earlier_) context.stored_ports = earlier_->own()->usable;
    context.stored_choice = earlier_choice();
    if (step_.hidden.contains(node_)) context.hidden_devices = step_.hidden.at(node_);
    context.tidies = step_.request.items || config_.chooses_ports();
    return machine_.emplace(std::move(context));
  }

  void meet_peers(const Hosts& hosts) {
    const StepRequest& request = step_.request;
    SlurmChannel channel{
        hosts, request.rank, [&](int peer) { return request.directory(peer) + "/socket"; },
        fmt::format("step {}.{} {}", request.job, request.step, variable_in(step_.given, restart_variable))};
    const Job job{.hosts = hosts,
                  .options = step_.options,
                  .stored = earlier_choice(),
                  .may_probe = request.items.has_value(),
                  .absent = known_silent_,
                  .policy = config_.policy};
    const bool keeps_result = step_.given.contains(one_node_relay_variable);
    const Result<Fd> announcement = keeps_result ? announce_allocation_check(request.job) : Fd{};
    LocalMachine& own = machine();
    const Time started = Clock::now();
    or_throw(open_slurm());
    const std::string prologs = read_file(addresses_path(request.job), max_environment_bytes).value_or("");
    learn_addresses(hosts, variable_in(step_.given, aliases_variable) + "," + prologs,
                    started + addresses_share.of(deadline_ - started));
    own.inspect_ahead(first_plan(job));
    Participant participant{
        job, request.rank, own, channel, {deadline_ - started}, started, {.round_begins = show_progress}};
    run_to_end(participant, [&](const Verdict& verdict) {
      note_silent_nodes(step_, hosts, verdict);
      PlacedResult placed{{request.job, seconds_since_epoch(), 0, fold_hosts(hosts), verdict}, hosts, request.rank};
      if (keeps_result) keep_allocation_result(placed.result);
      if (step_.given.contains(relay_variable)) {
        return emit({{Order::output, "", speaks_for(verdict, request.rank) ? encode_result(placed.result) + "\n" : ""},
                     {Order::complete}});
      }
      const bool has_gaps = verdict.outcome == Outcome::unknown || !verdict.silent.empty();
      if (earlier_ && has_gaps && verdict.outcome != Outcome::failed) return apply_earlier(*earlier_, hosts);
      deliver(placed, speaks_for(verdict, request.rank));
    });
    const bool tells_other_components = is_component_ && speaks_for(*participant.verdict(), request.rank);
    if (refused_ && (participant.left_some_out() || tells_other_components)) emit({{Order::end_step}});
  }

  void check_from_script(const Hosts& hosts) {
    const StepRequest& request = step_.request;
    const int nodes = static_cast<int>(hosts.size());
    const StoredResult result = or_throw(check_allocation(step_.original, request.items ? *request.items + "," : "",
                                                          nodes, deadline_ + extra_time(step_.options, nodes)));
    // The steps are better off with the prolog's result than with none.
    step_.passes_result_on = !earlier_ || result.verdict.outcome != Outcome::unknown;
    deliver(with_memlock_repair(PlacedResult::from(result, request.job, node_).value(), step_.memlock),
            request.rank == 0);
  }

  void apply_earlier(PlacedResult placed, const Hosts& step_hosts) {
    placed.result.verdict.waived = true;
    step_.passes_result_on = step_.request.items.has_value();
    const bool lacks_port = lacks_stored_port();
    if (placed.verdict().verified() && (!step_.request.script || lacks_port)) {
      Choice choice = earlier_choice().value();
      choice.providers = machine().look().providers;
      const Settlement own = machine().settle(choice, std::nullopt);
      Resettled resettled =
          resettled_by_step(std::move(placed), own, step_hosts,
                            {!has_plain_environment(), may_matter(files_), lacks_port, step_.request.script});
      placed = std::move(resettled.placed);
      tells_own_changes_ = resettled.tells_own_changes;
    }
    deliver(with_memlock_repair(std::move(placed), step_.memlock), step_.request.rank == 0);
  }

  [[nodiscard]] std::vector<Finding> findings_in_image(const PlacedResult& placed) const {
    const bool needs_fabric = step_.request.nodes > 1 || step_.request.script;
    if (!placed.verdict().verified() || !image_.view || placed.own() == nullptr || !config_.warn_slow_path ||
        !needs_fabric)
      return {};
    return image_findings(*image_.view, placed.own()->usable);
  }

  void deliver(const PlacedResult& reached, bool speaks) {
    PlacedResult placed = concluded(reached, earlier_, findings_in_image(reached), step_.options, config_.policy);
    Verdict& verdict = placed.result.verdict;
    drop_advice_already_given(step_, verdict);
    refused_ = !verdict.lets_job_run() && !step_.options.warn;
    if (speaks) {
      const std::vector<Directive> lines = message_orders(step_, placed, refused_);
      emit(refused_ ? lines : without_lines_already_told(step_, lines));
    } else if (tells_own_changes_) {
      PlacedResult changes_only = placed;
      changes_only.result.verdict.findings.clear();
      emit(without_lines_already_told(step_, message_orders(step_, changes_only, false)));
    }
    if (refused_) return emit({{Order::refuse}, {Order::complete}});
    emit(environment_orders(step_, placed));
    leave_step_records(step_, placed, machine_ ? &machine_->inventory() : nullptr);
    if (machine_ && !step_.request.script) emit(locality_orders(step_, machine_->inventory(), placed));
    emit({{Order::complete}});
  }

  void refuse_for_prolog(const PlacedResult& placed) const {
    if (step_.request.rank == 0) emit(message_orders(step_, placed, true));
    emit({{Order::refuse}, {Order::complete}});
    // The prolog may have been unable to reach the controller.
    if (step_.request.script) requeue_before_script(step_.request.job);
  }

  // It gets the corrections of the job's nodes, and is never refused for their faults.
  void check_one_node(const Hosts& step_hosts) {
    earlier_ = is_component_ ? std::nullopt : result_of_allocation(step_, node_, deadline_);
    if (earlier_ && earlier_->verdict().verified() && earlier_->fits(step_.options))
      return apply_earlier(*earlier_, step_hosts);
    earlier_.reset();
    PlacedResult placed{{.job = step_.request.job, .hosts = node_}, {node_}};
    placed.result.verdict = {
        .outcome = Outcome::ok, .choice = Choice{}, .coverage = "nothing: one node needs no fabric"};
    deliver(placed, true);
  }

  StepFacts step_;
  Time started_ = Clock::now();
  Time deadline_;
  std::string node_;
  Config config_;
  TaskImage image_;
  LibrarySettings files_;
  std::optional<PlacedResult> earlier_;
  std::optional<LocalMachine> machine_;
  std::optional<std::optional<std::string>> libfabric_;
  RankSet known_silent_;
  bool is_component_ = false;
  bool tells_own_changes_ = false;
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
