#include "tests/simulator/scale.hpp"

#include "core/exchange/streams/hub.hpp"
#include "core/exchange/streams/stream_channel.hpp"
#include "core/policy/testing/node_tests.hpp"
#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {

Cost cost_of_check(int nodes, Duration message_cost, bool corrects) {
  Cluster cluster = make_cluster(nodes, 8);
  cluster.shuffle_cables();
  cluster.remember_ports();
  cluster.messaging.cost = message_cost;
  if (corrects) {
    cluster.nodes[nodes / 2].cable_on(3).dead = true;
    cluster.job.may_drain = false;
    cluster.timing.second_look_pause = 0s;
  }

  Cost most{.outcome = Outcome::ok};
  std::vector<Cost> costs(nodes);
  const Run run = run_check(cluster, [&](int from, int to, const Message& message) {
    const std::size_t bytes = encode_message(message, "1234567.0").size();
    for (const int rank : {from, to}) {
      most.messages = std::max(most.messages, ++costs[rank].messages);
      most.bytes = std::max(most.bytes, costs[rank].bytes += bytes);
    }
  });
  for (const NodeEnding& node : run.nodes)
    most.outcome = std::max(most.outcome, node.verdict.value_or(Verdict{}).outcome);
  most.time = run.last_answer();
  return most;
}

TestCost cost_of_test(int nodes, Duration message_cost) {
  TestCost cost;
  const auto check = [&](const Hosts& hosts) {
    Cluster cluster = make_cluster(static_cast<int>(hosts.size()), 8);
    cluster.shuffle_cables();
    cluster.messaging.cost = message_cost;
    const Run run = run_check(cluster, [&](int from, int to, const Message& message) {
      const std::size_t bytes = frames_of(from, to, message).size();
      cost.bytes_in += bytes;
      cost.bytes_out += bytes * hosts.size();
    });
    ++cost.steps;
    cost.time += run.last_answer();
    return run.nodes.front().verdict.value_or(Verdict{});
  };
  const Hosts hosts = expand_hosts("n[1-" + std::to_string(nodes) + "]").value();
  const NodeTests tests{.most_at_once = most_tested_over_streams, .check = check, .job = "1"};
  cost.outcome = test_nodes(view_of_job(hosts, ""), hosts, tests).verdict.outcome;
  return cost;
}

}  // namespace fabric_check::simulator
