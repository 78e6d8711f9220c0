#include "core/report/text.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/decide/site_policy.hpp"
#include "core/policy/jobs/disposal.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_shown = 8;

std::string cause_of(const Group<Finding>& group, const Hosts& hosts) {
  return fmt::format("{}: {} [{}]", host_text(hosts, group.ranks), printable(group.value.message),
                     printable(group.value.code));
}

// What it says, whichever port it is about.
Finding without_port(Finding finding) {
  const std::size_t place = finding.message.find(finding.port);
  if (place != std::string::npos) finding.message.erase(place, finding.port.size());
  return {.code = finding.code, .severity = finding.severity, .message = finding.message};
}

// One finding stands for those that say the same of the same nodes' other ports.
Grouped<Finding> with_ports_folded(const Grouped<Finding>& findings) {
  constexpr std::size_t most_named = 3;
  std::vector<std::pair<Group<Finding>, Lines>> firsts;
  for (const Group<Finding>& group : findings) {
    // Those past the lines that are shown are only counted.
    const auto last = firsts.begin() + std::min(std::ssize(firsts), std::ptrdiff_t{max_shown});
    const auto first = std::find_if(firsts.begin(), last, [&](const auto& other) {
      return other.first.ranks == group.ranks && without_port(other.first.value) == without_port(group.value);
    });
    if (first == last || group.value.port.empty()) {
      firsts.emplace_back(group, Lines{});
    } else {
      first->second.push_back(group.value.port);
    }
  }
  Grouped<Finding> folded;
  for (auto& [group, ports] : firsts) {
    if (!ports.empty()) {
      group.value.message +=
          "; likewise " + (ports.size() > most_named ? fmt::format("{} more ports", ports.size()) : join(ports, ", "));
    }
    folded.push_back(std::move(group));
  }
  return folded;
}

}  // namespace

std::string host_text(const Hosts& hosts, const RankSet& ranks) {
  return printable(fold_hosts(hosts_of(hosts, ranks)), 300);
}

std::string painted(std::string_view text, Colour colour, const Style& style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text) : std::string{text};
}

Grouped<Finding> without_notes(Grouped<Finding> findings) {
  std::erase_if(findings, [](const Group<Finding>& group) { return group.value.severity == Severity::note; });
  return findings;
}

Lines finding_lines(const Grouped<Finding>& findings, const Hosts& hosts, const Style& style) {
  const Grouped<Finding> shown = style.verbose ? findings : with_ports_folded(without_notes(findings));
  const std::size_t count = style.verbose ? shown.size() : std::min(shown.size(), max_shown);
  Lines lines;
  for (std::size_t i = 0; i < count; ++i) {
    const Finding& finding = shown[i].value;
    const Colour colour = std::array{Colour::cyan, Colour::yellow, Colour::red}.at(static_cast<int>(finding.severity));
    lines.push_back(painted(name_of(finding.severity), colour, style) + ": " + cause_of(shown[i], hosts));
    // A user can do nothing about a cable, and need not where the job goes round it.
    const bool is_for_staff = style.in_job && !style.verbose && finding.severity == Severity::warning &&
                              (is_lost_rail(finding) || checks::rail_left_out.made(finding));
    if (!is_for_staff && (i + 1 == count || shown[i + 1].value.remedy != finding.remedy))
      lines.push_back(std::string{remedy_lead} + printable(finding.remedy));
  }
  if (count < shown.size())
    lines.push_back(fmt::format("{} more findings; 'verbose' shows them", shown.size() - count));
  return lines;
}

std::string outcome_line(const Verdict& verdict, const Style& style) {
  const Colour colour = std::array{Colour::green, Colour::yellow, Colour::yellow, Colour::yellow, Colour::red}.at(
      static_cast<int>(verdict.outcome));
  std::string outcome = painted(name_of(verdict.outcome), colour, style);
  if (!verdict.choice) return outcome;
  return fmt::format("{}: fabric {}; checked {}", outcome, name_of(verdict.choice->fabric),
                     printable(verdict.coverage));
}

std::string first_cause(const Verdict& verdict, const Hosts& hosts) {
  const bool any = !verdict.findings.empty() && verdict.findings.front().value.severity != Severity::note;
  return any ? cause_of(verdict.findings.front(), hosts) : "";
}

std::string time_text(std::int64_t time) {
  const std::time_t moment = time;
  std::tm local{};
  localtime_r(&moment, &local);
  return fmt::format("{:%F %T}", local);
}

std::string age_text(std::int64_t time, std::int64_t now) {
  using namespace std::chrono;
  if (time == 0) return "-";
  const seconds age{std::max<std::int64_t>(now - time, 0)};
  if (age < minutes{2}) return fmt::format("{}s", age.count());
  if (age < hours{2}) return fmt::format("{}m", floor<minutes>(age).count());
  if (age < days{2}) return fmt::format("{}h", floor<hours>(age).count());
  return fmt::format("{}d", floor<days>(age).count());
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(std::string_view{"_-.,:/+@"}, c);
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string{text};
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return word + "'";
}

Lines ways_round(const Verdict& refusal, const Hosts& hosts, bool may_waive) {
  Lines lines;
  const Hosts at_fault = hosts_of(hosts, nodes_at_fault(refusal));
  if (!at_fault.empty() && at_fault.size() < hosts.size()) {
    const std::string avoided = refusal.suspect_switch ? refusal.suspect_switch->subject : fold_hosts(at_fault);
    lines.push_back("to run on other nodes, add --exclude=" + shell_word(avoided));
  }
  if (may_waive) lines.emplace_back("if the job needs no fabric, add --fabric-check=off");
  return lines;
}

}  // namespace fabric_check
