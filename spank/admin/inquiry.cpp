#include "spank/admin/inquiry.hpp"

#include <unistd.h>

#include "spank/admin/members.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_asked_at_once = 256;
// A site's prolog that has failed on so many nodes, and passed on none, would fail on all.
constexpr int most_failed_prologs = 3;

class Inquiry {
 public:
  Inquiry(const std::string& command, const std::vector<std::string>& arguments)
      : command_(command), arguments_(arguments) {}

  NodeAnswers run(const std::vector<PoolNode>& pool, const Hosts& hosts) {
    const std::set<std::string> wanted{hosts.begin(), hosts.end()};
    for (const PoolNode& node : pool) {
      if (!wanted.contains(node.name)) continue;
      if (node.absent) give_up({node.name}, "it does not respond, or is powered down");
      if (node.busy && has_own_prolog_)
        give_up({node.name}, "a job runs there, and to reach it would run the site's prolog");
      // If the prolog fails, Slurm drains the node but keeps its reason. That drain could not be told from the site's.
      if (node.down && !node.drained && has_own_prolog_)
        give_up({node.name}, "it is down, and to reach it would run the site's prolog");
    }
    if (has_own_prolog_) release_nodes_on_interrupt();
    for (Hosts group = next_group(hosts); !group.empty(); group = next_group(hosts)) {
      if (has_own_prolog_ && failed_prologs_ >= most_failed_prologs && !has_prolog_passed_) {
        give_up(hosts, prolog_failure_text());
      } else {
        has_own_prolog_ ? ask_if_idle(group) : ask(group);
      }
    }
    return answers_;
  }

 private:
  // A node keeps the first answer that it has.
  void give_up(const Hosts& hosts, const std::string& why, bool was_reached = false) {
    for (const std::string& host : hosts) answers_.emplace(host, NodeAnswer{tl::unexpected(why), was_reached});
  }

  // Slurm drains a node whose prolog fails, if only until that is undone. So the site's prolog is tried on one first.
  [[nodiscard]] Hosts next_group(const Hosts& hosts) const {
    const bool is_in_doubt = has_own_prolog_ && !has_prolog_passed_ && silent_trials_ < most_failed_prologs;
    const std::size_t most = is_in_doubt ? 1 : most_asked_at_once;
    Hosts group;
    for (const std::string& host : hosts) {
      if (group.size() < most && !answers_.contains(host)) group.push_back(host);
    }
    return group;
  }

  // A job may have started since the caller looked. The group's idle nodes then have no answer yet, and are asked
  // again.
  void ask_if_idle(const Hosts& group) {
    const Result<RankSet> busy = run_if_idle(group, [&] { ask(group); });
    busy ? give_up(hosts_of(group, *busy), "a job has just started there") : give_up(group, busy.error());
  }

  // One failed launch ends the step on all nodes. The others then have no answer yet, and are asked again.
  void ask(const Hosts& group) {
    std::vector<std::string> words{command_, fold_hosts(group)};
    words.insert(words.end(), arguments_.begin(), arguments_.end());
    try {
      take_answers(run_members(without_allocation(), group, words, default_timeout), group);
      has_prolog_passed_ = true;
    } catch (const PrologFailed& error) {
      ++failed_prologs_;
      const bool names_group = std::ranges::find_first_of(group, error.nodes) != group.end();
      give_up(names_group ? error.nodes : group, prolog_failure_text(), !has_own_prolog_);
    } catch (const Unanswered& error) {
      ++silent_trials_;
      give_up(group, error.what());
    }
  }

  void take_answers(const Hub& hub, const Hosts& group) {
    for (const auto& [rank, note] : hub.notes()) answers_.emplace(group[rank], NodeAnswer{note.answer, true});
    for (const auto& [finding, ranks] : hub.verdict().findings) {
      const bool is_silent = checks::node_silent.made(finding);
      give_up(hosts_of(group, ranks), is_silent ? "it did not answer in time" : finding.message, !is_silent);
    }
    give_up(group, "its helper gave no answer that this version can read", true);
  }

  const std::string& command_;
  const std::vector<std::string>& arguments_;
  bool has_own_prolog_ = site_has_own_prolog();
  bool has_prolog_passed_ = false;
  int failed_prologs_ = 0;
  int silent_trials_ = 0;
  NodeAnswers answers_;
};

}  // namespace

NodeAnswers ask_nodes(const std::vector<PoolNode>& pool, const Hosts& hosts, const std::string& command,
                      const std::vector<std::string>& arguments) {
  return Inquiry{command, arguments}.run(pool, hosts);
}

void give_answer(const std::string& host_list, const std::string& answer) {
  const std::optional<int> rank = rank_of(or_throw(expand_hosts(host_list)), own_node_name());
  if (!rank) throw std::runtime_error(own_node_name() + " is not among the nodes that were asked");
  write_all(STDOUT_FILENO, frames_of(*rank, MemberNote{.answer = answer}));
}

}  // namespace fabric_check
