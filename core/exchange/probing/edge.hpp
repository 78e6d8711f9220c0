// One node's probe of another node. Patience is counted in volleys and not in time, so a prober that is delayed reports
// no false loss. A loss counts only after the target has said that it was listening.
#pragma once

#include <optional>
#include <utility>

#include "core/base/system/clock.hpp"
#include "core/exchange/probing/bench_trial.hpp"
#include "core/exchange/probing/dial_trial.hpp"
#include "core/exchange/probing/echo_trial.hpp"

namespace fabric_check {

int connections_for(const Plan& plan, bool on_ring);

class Edge {
 public:
  Edge(const Inspection& own, TcpProbe* tcp, Card target, const Plan& plan, bool on_ring);

  // True if the target should now be asked whether it is listening.
  bool advance(Time now);
  // Call with every echo that this node receives, from any target.
  void take_echo(const Ping& echo);
  // `fault` says why the target could not send an echo. It is empty if the target had no such failure.
  void take_listening(bool ready, const std::string& fault);

  // A control is a ping to a port that has already passed. The whole fabric may have failed since that port passed. So
  // a silent target port is evidence against the target only if some echo arrives during the last volleys. Returns true
  // once for each volley that still needs a control.
  bool wants_control() { return std::exchange(wants_control_, false); }
  void note_control() { control_sent_ = true; }

  [[nodiscard]] Time next_volley() const { return result_ ? Time::max() : next_volley_; }
  [[nodiscard]] const std::optional<EdgeResult>& result() const { return result_; }
  // The cause, if the probe ended because a ping or an echo could not be sent. result() then holds a blank result.
  [[nodiscard]] const std::optional<std::string>& unsent() const { return unsent_; }
  [[nodiscard]] const EchoTrial& echoes() const { return echoes_; }
  [[nodiscard]] const std::set<Bench>& revived() const { return bench_.revived(); }
  [[nodiscard]] const Card& target() const { return target_; }

 private:
  void finish();
  void give_up(std::string cause);
  void try_across(bool again);
  [[nodiscard]] bool loses_only_known_rails() const;
  [[nodiscard]] bool awaits_late_echo(Time now) const;
  [[nodiscard]] bool awaits_control() const { return control_sent_ && !control_echoed_ && !echoes_.passed(); }

  Card target_;
  int patience_;
  bool benches_degraded_;
  bool waits_for_addresses_;
  bool tries_across_;
  BenchTrial bench_;
  EchoTrial echoes_;
  DialTrial dials_;
  Time next_volley_;
  int volleys_ = 0;
  int silent_volleys_ = 0;
  int faulty_volleys_ = 0;  // Volleys in a row in which a call on this node failed.
  int volleys_across_ = 0;
  int stalled_volleys_ = 0;  // Volleys since a TCP connection last passed.
  int connections_passed_ = 0;
  int volleys_since_ask_ = 0;
  bool wants_control_ = false;
  bool control_sent_ = false;
  bool control_echoed_ = false;
  std::optional<int> last_chances_;  // The volleys left. Set once the target has said that it is listening.
  std::optional<EdgeResult> result_;
  std::optional<std::string> unsent_;
};

}  // namespace fabric_check
