// What other nodes send, and what an earlier check stored.
#include "core/base/text.hpp"
#include "core/exchange/participant.hpp"
#include "core/exchange/probing/ping.hpp"
#include "core/policy/pool_node.hpp"
#include "core/report/corrections.hpp"
#include "core/report/json.hpp"
#include "core/report/metrics.hpp"
#include "core/report/tables.hpp"
#include "core/stacks/launchers.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/simulator/node_machine.hpp"
#include "tests/simulator/post.hpp"

namespace fabric_check::fuzz {
namespace {

using namespace std::chrono_literals;

void feed(const simulator::Cluster& cluster, int rank, const std::vector<SharedMessage>& script) {
  simulator::World world{cluster};
  simulator::Post post{world, {}};
  simulator::Switches switches{world};
  simulator::Ethernet ethernet{world};
  simulator::NodeMachine machine{world, switches, ethernet, rank};
  Participant participant{cluster.job, rank, machine, post.channel(rank), cluster.timing, machine.now()};
  const auto step_after = [&](Duration pause) {
    world.block(rank, pause);
    participant.step();
  };
  step_after(0s);
  for (const SharedMessage& message : script) {
    if (message) post.deliver(rank, message);
    step_after(message ? 50ms : 8s);
    step_after(0s);
  }
  step_after(cluster.timing.timeout);
  demand(participant.done() && participant.verdict() != nullptr, "a node has a verdict by its deadline");
  report(*participant.verdict(), cluster.job.hosts);
}

}  // namespace

void report(const Verdict& verdict, const Hosts& hosts) {
  Lines lines{outcome_line(verdict), first_cause(verdict, hosts)};
  append(lines, finding_lines(verdict.findings, hosts, {.verbose = true}));
  append(lines, correction_lines(verdict, hosts, ExportWhen::needed, {.verbose = true}));
  append(lines, port_table(verdict.nodes, hosts));
  append(lines, pair_matrices(verdict, hosts));
  append(lines, measured_table(verdict.measured, hosts));
  for (const auto& [seen, ranks] : verdict.sightings) lines.push_back(drain_reason(seen.finding));
  for (const std::string& line : lines) demand_printable(line);
  changes_for_script(verdict.nodes);
  metrics_text(verdict, 0, {}, 0, 0);
  verdict_json(verdict, hosts);
}

// One message a line, to the leader of four nodes and to a follower. A line of "wait" lets a round run out.
void messages(std::string_view input) {
  static const simulator::Cluster cluster = simulator::make_cluster(4, 2);
  std::vector<SharedMessage> script;
  for (const std::string_view line : split(input, '\n')) {
    if (line == "wait") {
      script.emplace_back();
      continue;
    }
    auto message = decode_message("nonce\n" + std::string{line}, "nonce", cluster.job.size());
    if (!message) return demand_printable(message.error());
    script.push_back(std::make_shared<Message>(std::move(*message)));
  }
  for (const int rank : {0, 2}) feed(cluster, rank, script);
}

void pings(std::string_view input) {
  const auto ping = decode_ping(input);
  if (!ping) return;
  const std::string echo = encode_ping(*ping);
  demand(echo.size() <= input.size(), "an echo is no larger than its ping");
  const auto again = decode_ping(echo);
  demand(again && encode_ping(*again) == echo, "an echo reads back");
}

void results(std::string_view input) {
  const auto result = decode_result(input);
  if (!result) return demand_printable(result.error());
  demand(decode_result(encode_result(*result)) == result, "a result reads back");
  // A longer list would cost only time.
  const Hosts hosts = hosts_of(expand_hosts(result->hosts).value_or(Hosts{}), RankSet::all(20));
  report(result->verdict, hosts);
  result_json(*result, hosts);
}

}  // namespace fabric_check::fuzz
