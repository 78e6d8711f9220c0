#include "core/watch/answer.hpp"

#include <fmt/format.h>

#include "core/watch/causes.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t most_harmless_losses = 2;

const char* ending_words(Ending ending) {
  if (ending == Ending::timed_out) return "ran out of time";
  if (ending == Ending::requeued) return "was requeued";
  return ending == Ending::cancelled ? "was cancelled" : "failed";
}

RankSet nodes_with(const Course& course, const auto& holds) {
  RankSet ranks;
  for (const auto& [rank, node] : course.nodes) {
    for (const PortRun& port : node.ports) {
      if (holds(node, port)) ranks.insert(rank);
    }
  }
  return ranks;
}

// The losses that did not cause the job's end. The log may have reported them, so the answer says why they do not
// count.
Lines harmless_losses(const Course& course) {
  Grouped<std::string> seen;
  for (const auto& [rank, node] : course.nodes) {
    for (const PortRun& port : node.ports) {
      const char* why =
          port.use == Use::unused ? ", but the job did not have it open" : " for less time than libraries retry";
      if (port.drops > 0) add_to(seen, fmt::format("{} lost its link{}", port.port, why), RankSet::of(rank));
    }
  }
  for (const EchoLoss& loss : course.echo_losses) {
    const std::string port = loss.finding.port.empty() ? "the fabric" : loss.finding.port;
    add_to(seen,
           port + " got no RDMA reply" + (loss.ended ? " for a short time" : ", but the job did not have it open"),
           RankSet::of(loss.rank));
  }
  Lines parts;
  for (const auto& [text, ranks] : seen) {
    if (parts.size() < most_harmless_losses)
      parts.push_back(fmt::format("on {}, {}", host_text(course.hosts, ranks), printable(text)));
  }
  return parts;
}

std::string shared_counters(const Course& course) {
  const RankSet shared =
      nodes_with(course, [](const NodeRun& node, const PortRun& port) { return node.is_shared && port.has_timed_out; });
  if (shared.empty()) return "";
  return fmt::format("another job shared the transport's counters on {}, so they prove less",
                     host_text(course.hosts, shared));
}

std::string clean_answer(const Course& course, const Lines& harmless, const std::optional<Verdict>& probe) {
  Lines parts = harmless.empty() ? Lines{"no link was lost"} : harmless;
  if (probe && !has_open_echo_loss(course) && harmless.empty()) {
    const bool has_passed = probe->verified() && probe->silent.empty();
    parts.push_back(has_passed ? "a new probe of " + printable(probe->coverage) + " passed"
                               : "a new probe did not cover every node");
  }
  const RankSet timed_out =
      nodes_with(course, [](const NodeRun& /*node*/, const PortRun& port) { return port.has_timed_out; });
  if (!timed_out.empty() && harmless.empty())
    parts.push_back(fmt::format("the transport timed out on {}, as it also does when a rank dies",
                                host_text(course.hosts, timed_out)));
  const RankSet erred =
      nodes_with(course, [](const NodeRun& /*node*/, const PortRun& port) { return port.has_many_errors; });
  if (!erred.empty())
    parts.push_back(fmt::format("retries made up for link errors on {}", host_text(course.hosts, erred)));
  if (const std::string shared = shared_counters(course); !shared.empty()) parts.push_back(shared);
  return join(parts, "; ");
}

// Whether only the transport's counters support the causes. That is so for link errors, and for a link that is back.
bool rests_on_counters(const Course& course) {
  return !has_open_echo_loss(course) &&
         nodes_with(course, [](const NodeRun& /*node*/, const PortRun& port) { return port.is_down; }).empty();
}

}  // namespace

Answer answer_for(const Course& course, Ending ending, const std::optional<Verdict>& probe) {
  const std::string opening = fmt::format("the job {}", ending_words(ending));
  const bool was_stopped = ending == Ending::cancelled || ending == Ending::requeued;
  const Grouped<Finding> causes = likely_causes_of_end(course);
  if (causes.empty()) {
    const Lines harmless = harmless_losses(course);
    if (was_stopped && harmless.empty()) return {};
    return {{opening + ", with no sign of a fabric fault: " + clean_answer(course, harmless, probe)}};
  }

  Lines lines{opening + (was_stopped ? ", after a fabric fault" : ", and the fabric is the likely cause")};
  append(lines, finding_lines(causes, course.hosts, {}));
  if (const std::string shared = shared_counters(course); !shared.empty() && rests_on_counters(course))
    lines.push_back(shared);
  const Hosts at_fault = hosts_of(course.hosts, ranks_in(causes));
  if (ending != Ending::requeued && at_fault.size() < course.hosts.size())
    lines.push_back("to run on other nodes, add --exclude=" + shell_word(fold_hosts(at_fault)));
  return {lines, causes};
}

bool wants_last_probe(const Course& course, Ending ending) {
  return ending == Ending::failed || (ending == Ending::timed_out && likely_causes_of_end(course).empty());
}

}  // namespace fabric_check
