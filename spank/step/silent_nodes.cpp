#include "spank/step/silent_nodes.hpp"

#include <fmt/core.h>

#include <set>

#include "core/base/environment.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

using NodeNames = std::set<std::string>;

constexpr std::size_t max_note_bytes = 4 << 20;

// Without the option, a node that has no stored result starts no helper. With the option it may well answer.
std::string note_path(const StepFacts& step, bool with_option) {
  const int run = parse_integer<int>(variable_in(step.given, restart_variable)).value_or(0);
  return fmt::format("{}/silent.{}{}", job_directory(step.request.job), run, with_option ? ".option" : "");
}

void add_names(NodeNames& names, const Hosts& more) { names.insert(more.begin(), more.end()); }

Hosts read_note(const std::string& path) {
  return read_file(path, max_note_bytes).and_then(expand_hosts).value_or(Hosts{});
}

}  // namespace

RankSet known_silent_nodes(const StepFacts& step, const Hosts& hosts, const std::optional<PlacedResult>& earlier) {
  NodeNames names;
  add_names(names, read_note(note_path(step, true)));
  if (!step.request.items) {
    add_names(names, read_note(note_path(step, false)));
    if (earlier) add_names(names, hosts_of(earlier->hosts, earlier->verdict().observers));
    if (earlier) add_names(names, hosts_of(earlier->hosts, earlier->verdict().silent));
  }
  RankSet silent;
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    if (rank != step.request.rank && names.contains(hosts[rank])) silent.insert(rank);
  }
  return silent;
}

void note_silent_nodes(const StepFacts& step, const Hosts& hosts, const Verdict& verdict) {
  const RankSet silent = checks::node_silent.nodes_in(verdict.findings).without(RankSet::of(step.request.rank));
  if (silent.empty()) return;
  const std::string path = note_path(step, step.request.items.has_value());
  NodeNames names;
  add_names(names, read_note(path));
  add_names(names, hosts_of(hosts, silent));
  std::ignore = replace_file(path, fold_hosts({names.begin(), names.end()}), 0600);
}

}  // namespace fabric_check
