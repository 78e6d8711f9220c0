#include "spank/admin/errand.hpp"

#include <unistd.h>

#include "spank/admin/members.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"

namespace fabric_check {
namespace {

constexpr std::ptrdiff_t most_asked_at_once = 256;

using Answers = std::map<std::string, Result<std::string>>;

void ask_lot(const Hosts& lot, const std::string& command, const std::vector<std::string>& arguments,
             Answers& answers) {
  std::vector<std::string> words{command, fold_hosts(lot)};
  words.insert(words.end(), arguments.begin(), arguments.end());
  try {
    const Hub hub = run_members(without_allocation(), lot, words, default_timeout);
    for (const auto& [rank, note] : hub.notes()) answers.emplace(lot[rank], note.answer);
    for (const auto& [finding, ranks] : hub.verdict().findings) {
      const std::string why = checks::node_silent.made(finding) ? "it did not answer in time" : finding.message;
      for (const std::string& host : hosts_of(lot, ranks)) answers.emplace(host, tl::unexpected(why));
    }
  } catch (const Unanswered& error) {
    for (const std::string& host : lot) answers.emplace(host, tl::unexpected(std::string{error.what()}));
  }
  for (const std::string& host : lot) answers.emplace(host, tl::unexpected(std::string{"it gave no answer"}));
}

// A site's prolog may reset the GPUs of a job, and one may have started since the caller looked.
void ask_idle_nodes(const Hosts& lot, const std::string& command, const std::vector<std::string>& arguments,
                    Answers& answers) {
  while_reserved(lot, [&](const Result<RankSet>& busy) {
    Hosts idle;
    for (int rank = 0; rank < std::ssize(lot); ++rank) {
      if (busy && !busy->has(rank)) {
        idle.push_back(lot[rank]);
      } else {
        answers.emplace(lot[rank], tl::unexpected(busy ? "a job has just started there" : busy.error()));
      }
    }
    if (!idle.empty()) ask_lot(idle, command, arguments, answers);
  });
}

}  // namespace

Answers ask_nodes(const Hosts& hosts, const std::string& command, const std::vector<std::string>& arguments) {
  Answers answers;
  const bool has_own_prolog = !hosts.empty() && site_has_own_prolog();
  if (has_own_prolog) release_nodes_on_interrupt();
  const auto ask = has_own_prolog ? ask_idle_nodes : ask_lot;
  for (auto first = hosts.begin(); first != hosts.end();) {
    const auto end = first + std::min(hosts.end() - first, most_asked_at_once);
    ask({std::exchange(first, end), end}, command, arguments, answers);
  }
  return answers;
}

void give_answer(const std::string& host_list, const std::string& answer) {
  const std::optional<int> rank = rank_of(or_throw(expand_hosts(host_list)), own_node_name());
  if (!rank) throw std::runtime_error(own_node_name() + " is not among the nodes that were asked");
  write_all(STDOUT_FILENO, frames_of(*rank, MemberNote{.answer = answer}));
}

}  // namespace fabric_check
