#include "tests/simulator/scale.hpp"

#include "tests/simulator/run.hpp"

namespace fabric_check::simulator {

Cost cost_of_check(int nodes, Duration message_cost, bool settle) {
  Cluster cluster = make_cluster(nodes, 8);
  if (!settle) cluster.shuffle_cables();
  cluster.messaging.cost = message_cost;
  for (Node& node : cluster.nodes) node.profile.would_change = settle;

  Cost most{.outcome = Outcome::ok};
  std::vector<Cost> costs(nodes);
  const Run run = run_check(cluster, [&](int from, int to, const Message& message) {
    const std::size_t bytes = encode_message(message, "1234567.0").size();
    for (const int rank : {from, to}) {
      most.messages = std::max(most.messages, ++costs[rank].messages);
      most.bytes = std::max(most.bytes, costs[rank].bytes += bytes);
    }
  });
  for (const Ending& node : run.nodes) most.outcome = std::max(most.outcome, node.verdict.value_or(Verdict{}).outcome);
  most.time = run.last_answer();
  return most;
}

}  // namespace fabric_check::simulator
