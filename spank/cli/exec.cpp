// `exec`: corrects the environment that a wrapper has made, and then becomes the command.
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/checks/job/job.hpp"
#include "core/decide/site_policy.hpp"
#include "core/observe/image/apptainer.hpp"
#include "core/observe/libraries/libraries.hpp"
#include "core/report/corrections.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/launchers.hpp"
#include "spank/cli/own_corrections.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/step/advice_given.hpp"

namespace fabric_check {
namespace {

// As a shell gives them.
constexpr int cannot_run_status = 126;
constexpr int not_found_status = 127;

JudgedEnvironment inside_of(const ApptainerCall& call) {
  JudgedEnvironment judged{.environment = call.passed, .image = {true, call.image}};
  // A value of the image's own may be right, and only its scripts know it.
  const auto variables = transport_variables();
  const auto is_set_there = [&](std::string_view name) { return call.image_settings.find(name) != std::string::npos; };
  if (std::any_of(variables.begin(), variables.end(), is_set_there)) judged.image.view.reset();
  return judged;
}

// Beside the plain variable, which is all that a healthy node needs.
void carry_into(const ApptainerCall& call, const Change& change, std::vector<Directive>& orders) {
  const std::string value = change.value.value_or("");
  // Apptainer lets a shell read the value.
  if ((change.routine && !call.cleans_environment) || value.find_first_of("$`\\\"") != std::string::npos) return;
  for (const std::string prefix : {"APPTAINERENV_", "SINGULARITYENV_"})
    orders.push_back({Order::unset, prefix + change.name});
  if (change.value) orders.push_back({Order::set, call.prefix + change.name, value});
  if (change.value && call.given_as_options.contains(change.name))
    orders.push_back(
        {Order::insert_word, std::to_string(call.image_word), "--env=\"" + change.name + "=" + value + "\""});
}

// One task speaks for all.
Lines what_to_say(const Arguments& arguments, const LoneResult& result) {
  const std::string task = own_variable("SLURM_PROCID");
  if (!task.empty() && task != "0") return {};
  Verdict verdict = result.verdict;
  if (const auto job = parse_integer<std::uint32_t>(own_variable("SLURM_JOB_ID")))
    drop_advice_already_given({.request = {.job = *job}}, verdict);
  Lines lines = finding_lines(verdict.findings, result.hosts, {.in_job = true});
  append(lines, correction_lines(verdict, result.hosts, arguments.options.export_when, {.in_job = true}));
  return lines;
}

std::vector<Directive> orders_for(const Arguments& arguments, const Environment& given) {
  const std::vector<std::string>& command = arguments.operands;
  const auto call = read_apptainer_call(command, find_program(given, command.front()), given);
  LoneResult result = judge_here(arguments, call ? inside_of(*call) : JudgedEnvironment{given, command.front()});
  Verdict& verdict = result.verdict;
  const Settlement* own = value_of(verdict.nodes, 0);
  const Config config = or_throw(site_config(arguments.config, result.hosts.front()));
  if (call && own != nullptr && config.warn_slow_path && own_variable("SLURM_JOB_NUM_NODES") != "1" &&
      own_variable("FABRIC_CHECK_SLOW_PATH") != "ok") {
    for (const Finding& finding : image_findings(call->image, own->usable))
      add_to(verdict.findings, finding, RankSet::of(0));
    apply_policy(config.in_partition(own_variable("SLURM_JOB_PARTITION")).policy, verdict);
  }

  std::vector<Directive> orders;
  for (const std::string& line : what_to_say(arguments, result)) orders.push_back({Order::say, "", line});
  if (own == nullptr || !verdict.verified() || arguments.options.export_when == ExportWhen::never) return orders;
  for (const Change& change : own->changes)
    orders.push_back({change.value ? Order::set : Order::unset, change.name, change.value.value_or("")});
  if (!own->usable.empty()) orders.push_back({Order::lift_memlock});
  if (!call) return orders;
  // Those that the plugin has made, and that are still wanted, must get in too.
  for (const Change& change : call->cleans_environment ? std::vector<Change>{} : recorded_changes(given)) {
    if (change.value == variable_in(call->passed, change.name)) carry_into(*call, change, orders);
  }
  for (const Change& change : own->changes) carry_into(*call, change, orders);
  return orders;
}

// In a child, so that no crash, thread or library of the check's is left to the command.
std::vector<Directive> ask_for_orders(const Arguments& arguments, const Environment& given) {
  const std::chrono::seconds timeout = site_timeout(arguments.config);
  const auto check = [&] {
    try {
      return encode_directives(orders_for(arguments, given));
    } catch (const std::exception& error) {
      return encode_directives({{Order::give_up, "", error.what()}});
    }
  };
  Result<std::string> answer =
      Child::fork(check).and_then([&](Child child) { return child.finish(Clock::now() + timeout); });
  return answer ? take_directives(*answer)
                : std::vector<Directive>{{Order::give_up, "", "the check " + answer.error()}};
}

}  // namespace

Exit run_exec(const Arguments& arguments) {
  if (arguments.operands.empty()) throw std::runtime_error("exec takes a command, as in 'fabric-check exec -- ./app'");
  std::vector<std::string> command = arguments.operands;
  Environment environment = inherited().environment;
  for (const Directive& directive : ask_for_orders(arguments, environment)) {
    if (directive.order == Order::say) complain(directive.value);
    if (directive.order == Order::give_up)
      complain("unknown: the fabric was not checked, and the command runs: " + directive.value);
    if (directive.order == Order::set) environment[directive.key] = directive.value;
    if (directive.order == Order::unset) environment.erase(directive.key);
    if (directive.order == Order::lift_memlock) take_memlock();
    if (directive.order == Order::insert_word)
      command.insert(command.begin() + parse_integer<int>(directive.key).value(), directive.value);
  }
  signal(SIGPIPE, inherited().on_broken_pipe);
  execute(command, environment_entries(environment));
  const int error = errno;
  complain(command.front() + ": " + std::strerror(error));
  _exit(error == ENOENT ? not_found_status : cannot_run_status);
}

}  // namespace fabric_check
