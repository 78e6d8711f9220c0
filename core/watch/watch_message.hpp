// What the watchers of a job say to each other. Every message may be repeated without effect.
#pragma once

#include "core/watch/node_run.hpp"

namespace fabric_check {

// A step that has ended badly on some node. That node waits for the answer.
struct FailedStep {
  std::uint32_t step = 0;
  bool is_script = false;
  bool was_interrupted = false;  // By a signal such as Ctrl-C sends.
  FABRIC_CHECK_FIELDS(FailedStep, step, is_script, was_interrupted);
};

// The leading watcher wants every node's report.
struct Call {
  std::int64_t number = 0;
  bool probes = false;                // All nodes then check the fabric together.
  bool patient = false;               // As in Job.
  std::optional<std::uint32_t> step;  // The step whose answer the call is for.
  int speaker = 0;                    // The rank that will print the answer. The other nodes need not wait.
  FABRIC_CHECK_FIELDS(Call, number, probes, patient, step, speaker);
};

enum class WatchKind { report, call, ask, answer };
constexpr auto names_of(WatchKind /*tag*/) { return std::array{"report", "call", "ask", "answer"}; }

struct WatchMessage {
  static constexpr int version = 1;

  WatchKind kind = WatchKind::report;
  std::string nonce;  // Tells one run of the job from another.
  int from = 0;
  std::int64_t order = 0;          // report: a later report has a higher number.
  NodeRun run;                     // report
  bool sits_out = false;           // report: the node will take no part in the probe.
  Call call;                       // call. In a report, it has the number of the latest call that the node got.
  FailedStep step;                 // ask, answer
  std::vector<std::string> lines;  // answer
  FABRIC_CHECK_FIELDS(WatchMessage, kind, nonce, from, order, run, sits_out, call, step, lines);
};

}  // namespace fabric_check
