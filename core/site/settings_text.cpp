#include "core/site/settings_text.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/report/json_text.hpp"

namespace fabric_check {
namespace {

void add_comment(const std::string& text, Lines& lines) {
  constexpr std::size_t width = 110;
  const std::string plain = printable(text, 100'000);
  lines.emplace_back("#");
  for (const std::string_view word : split(plain, ' ')) {
    if (lines.back().size() > width / 2 && lines.back().size() + word.size() >= width) lines.emplace_back("#  ");
    lines.back().append(" ").append(word);
  }
}

// A string of JSON is one of TOML too.
std::string toml_string(const std::string& text) { return document_text(Document(text)); }

Lines node_lines(const char* lead, const std::map<std::string, Hosts>& nodes) {
  Lines lines;
  for (const auto& [what, hosts] : nodes) lines.push_back(fmt::format("{}: {}: {}", lead, fold_hosts(hosts), what));
  return lines;
}

Lines nodes_without_table(const Survey& survey) {
  Lines lines = node_lines("Odd, and in no group", survey.left_out);
  append(lines, node_lines("Not reached", survey.unreached));
  return lines;
}

// A device with one port goes by its own name. Nothing if a name is one that the settings cannot hold.
std::optional<std::string> rails_list(const Proposal& proposal) {
  const NodeShape& shape = proposal.group.shape;
  std::vector<std::string> names;
  for (const std::string& label : proposal.rails) {
    if (printable(label) != label || label.find_first_of(", #") != std::string::npos) return std::nullopt;
    const std::string device = label.substr(0, label.rfind(':'));
    const auto is_sibling = [&](const SurveyedPort& port) {
      return port.label != label && port.label.starts_with(device + ":");
    };
    const bool has_sibling =
        std::ranges::any_of(shape.rails, is_sibling) || std::ranges::any_of(shape.others, is_sibling);
    names.push_back(toml_string(has_sibling ? label : device));
  }
  return names.empty() ? std::nullopt : std::optional{"[" + join(names, ", ") + "]"};
}

void offer_stricter_lines(const Proposal& proposal, Lines& lines) {
  const std::size_t rails = proposal.rails.size();
  if (rails > 1) {
    add_comment("A node stays in service while half of its rails work. With the next line, one lost rail drains it.",
                lines);
    lines.push_back(fmt::format("# expect.ports = {}", rails));
  }
  if (proposal.group.rate_gbps <= 0 || proposal.fabric != proposal.group.shape.fabric) return;
  add_comment(rails > 1
                  ? "A slow link is only a warning. With the line above and the next, one slow rail drains the node."
                  : "A slow link is only a warning. With the next line, one slow or lost rail drains the node.",
              lines);
  lines.push_back(fmt::format("# expect.min_rate_gbps = {:g}", proposal.group.rate_gbps));
}

// With no settings, nodes of two groups can meet on a lesser network that they share.
bool may_meet_others_elsewhere(const Proposal& proposal, const Survey& survey) {
  const auto is_other_network = [&](const SurveyedPort& port) {
    return port.active() && !port.is_incidental && !contains(proposal.rails, port.label);
  };
  const auto has_rails = [](const Proposal& one) { return !one.rails.empty(); };
  return has_rails(proposal) && std::ranges::count_if(survey.proposals, has_rails) > 1 &&
         std::ranges::any_of(proposal.group.shape.others, is_other_network);
}

void add_table(const Proposal& proposal, const Survey& survey, Lines& lines) {
  lines.emplace_back();
  lines.push_back(fmt::format("# {} nodes.", proposal.group.hosts.size()));
  for (const std::string& reason : proposal.reasons) add_comment(reason, lines);
  if (may_meet_others_elsewhere(proposal, survey)) {
    add_comment(
        "If jobs span these nodes and another group, over ports that 'rails' leaves out, delete the 'rails' line.",
        lines);
  }
  for (const std::string& odd : node_lines("Odd", proposal.group.oddities)) add_comment(odd, lines);
  lines.emplace_back("[[nodes]]");
  lines.push_back("hosts = " + toml_string(fold_hosts(proposal.group.hosts)));
  if (!proposal.fabric) return;
  if (const std::optional<std::string> rails = rails_list(proposal)) lines.push_back("rails = " + *rails);
  lines.push_back(fmt::format("expect.fabric = \"{}\"", name_of(*proposal.fabric)));
  if (!proposal.rails.empty()) offer_stricter_lines(proposal, lines);
}

}  // namespace

Lines settings_file(const Survey& survey) {
  Lines lines;
  add_comment("From 'fabric-check survey'. Review this file, and install it on every node as /etc/fabric-check.toml.",
              lines);
  lines.emplace_back();
  add_comment(R"("observe" changes no job and drains no node. Once 'status' shows only real faults, set "enforce".)",
              lines);
  append(lines, {R"(mode = "observe")", ""});
  add_comment("This keeps a job off a dead port whatever its scripts set. Turn it on, unless jobs use MVAPICH2 2.3.",
              lines);
  lines.emplace_back("# hide_dead_ports = true");
  for (const Proposal& proposal : survey.proposals) add_table(proposal, survey, lines);
  const Lines rest = nodes_without_table(survey);
  if (rest.empty()) return lines;
  lines.emplace_back();
  lines.emplace_back(
      "# These nodes are in no table. They are checked all the same, against their peers and their own past.");
  for (const std::string& line : rest) add_comment(line, lines);
  return lines;
}

Lines survey_warnings(const Survey& survey) {
  Lines lines;
  for (const Proposal& proposal : survey.proposals) {
    append(lines, node_lines("Odd", proposal.group.oddities));
    if (!proposal.fabric) append(lines, node_lines("No settings", {{proposal.reasons.front(), proposal.group.hosts}}));
    if (!proposal.silent_rails.empty()) lines.push_back(proposal.silent_rails);
  }
  append(lines, nodes_without_table(survey));
  return lines;
}

}  // namespace fabric_check
