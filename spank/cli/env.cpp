#include "core/report/corrections.hpp"
#include "core/report/reasoning.hpp"
#include "spank/cli/own_corrections.hpp"
#include "spank/helper/lone_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {

// Standard output is for a shell to evaluate, so all else goes to standard error.
Exit run_env(const Arguments& arguments) {
  const LoneResult result =
      arguments.root.empty() ? judge_here(arguments, {own_environment()}) : check_named_machine(arguments);
  const Hosts& hosts = result.hosts;
  const Verdict& verdict = result.verdict;
  const ExportWhen when = arguments.options.export_when;
  for (const std::string& line : finding_lines(verdict.findings, hosts, {})) complain(line);
  for (const std::string& line : correction_lines(verdict, hosts, when, {})) complain(line);
  for (const std::string& line : arguments.why ? reasoning_lines(result.reasoning) : Lines{})
    print_lines({"# " + line});
  const Settlement* own = value_of(verdict.nodes, 0);
  if (own == nullptr || when == ExportWhen::never) return exit_for(verdict);
  for (const Change& change : own->changes) {
    print_lines({change.value ? "export " + change.name + "=" + shell_word(*change.value) : "unset " + change.name});
  }
  return exit_for(verdict);
}

}  // namespace fabric_check
