#include "spank/helper/terminal.hpp"

#include <syslog.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/text.hpp"
#include "core/policy/pool_node.hpp"
#include "core/report/corrections.hpp"
#include "core/report/json.hpp"
#include "core/report/tables.hpp"
#include "spank/helper/process_context.hpp"

namespace fabric_check {

void print_lines(const Lines& lines) {
  for (const std::string& line : lines) std::puts(line.c_str());
}

void complain(std::string_view message) {
  write_all(STDERR_FILENO, std::string{message_prefix} + printable(message) + "\n");
}

void log_decision(const std::string& text) {
  openlog("fabric-check", 0, LOG_DAEMON);
  syslog(LOG_NOTICE, "%s", printable(text).c_str());
  complain(text);
}

Style terminal_style() {
  return {.verbose = true,
          .colour = isatty(STDOUT_FILENO) == 1 && own_variable("NO_COLOR").empty() && own_variable("TERM") != "dumb"};
}

Lines verdict_lines(const Verdict& verdict, const Hosts& hosts, ExportWhen when) {
  const Style style = terminal_style();
  Lines lines = verdict.nodes.empty() ? Lines{} : port_table(verdict.nodes, hosts);
  append(lines, finding_lines(verdict.findings, hosts, style));
  append(lines, correction_lines(verdict, hosts, when, style));
  append(lines, {std::string{message_prefix} + outcome_line(verdict, style)});
  return lines;
}

Exit print_verdict(const Verdict& verdict, const Hosts& hosts, const Arguments& arguments) {
  // These commands change nothing themselves.
  print_lines(arguments.json ? Lines{verdict_json(verdict, hosts)} : verdict_lines(verdict, hosts, ExportWhen::never));
  return exit_for(verdict);
}

Exit exit_for(const Verdict& verdict) {
  if (verdict.verified()) return Exit::usable;
  return verdict.outcome == Outcome::failed ? Exit::failed : Exit::unknown;
}

}  // namespace fabric_check
