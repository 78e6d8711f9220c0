#include "core/exchange/probing/edge.hpp"

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::milliseconds volley_interval{50};
constexpr int usual_patience = 10;
// TCP repeats a lost SYN after one second. These volleys, added to the usual patience, make the probe wait for that.
constexpr int extra_tcp_patience = 10;
constexpr int volleys_between_asks = 6;
constexpr int volleys_after_confirmation = 4;
constexpr int volleys_for_benched_ports = 2;
constexpr int extra_control_patience = 10;
constexpr int volleys_across_rails = 6;
constexpr int volleys_of_a_lasting_fault = 3;
// A node that fails one connection in four passes all 32 only once in 10,000 times. On the ring, every node makes 32
// connections and accepts 32.
constexpr int ring_connections = 32;
constexpr int chord_connections = 2;

int thoroughness(const Plan& plan) { return plan.purpose == Purpose::probe ? 1 : 2; }

}  // namespace

int connections_for(const Plan& plan, bool on_ring) {
  if (plan.purpose != Purpose::probe && !plan.tcp_passed) return ring_connections * thoroughness(plan);
  return on_ring ? ring_connections : chord_connections;
}

Edge::Edge(const Inspection& own, TcpProbe* tcp, Card target, const Plan& plan, bool on_ring)
    : target_(std::move(target)),
      patience_(usual_patience * thoroughness(plan)),
      benches_degraded_(plan.benches_degraded),
      // If the retest tries RDMA connections, do not wait for them: connecting to a dead port takes a minute to fail.
      waits_for_addresses_(!plan.is_alternative || !plan.choice || !plan.choice->connects),
      tries_across_(!plan.lossy.empty() || plan.tries_across ||
                    (plan.purpose != Purpose::measure && (own.lacks_rail() || target_.lacks_rail))),
      bench_(own, target_),
      echoes_(own, target_, plan.choice ? std::optional{plan.choice->fabric} : std::nullopt),
      dials_(tcp, own.addresses, target_.listener, plan.choice ? plan.choice->network : "",
             connections_for(plan, on_ring)) {}

void Edge::finish() {
  EdgeResult result;
  echoes_.describe(result);
  dials_.describe(result);
  result.all_fell_silent = awaits_control();
  result.known_loss = loses_only_known_rails();
  result_ = result;
}

void Edge::give_up(std::string cause) {
  unsent_ = std::move(cause);
  result_.emplace();
}

void Edge::try_across(bool again) {
  // If the first volley has left a port without a partner, find out whether the rails are joined.
  tries_across_ = tries_across_ || (again && volleys_ > 0 && !echoes_.passed());
  if (tries_across_) echoes_.ping_across(again);
  if (again && echoes_.across() == Across::apart) ++volleys_across_;
}

// A known loss ends the probe early, which also ends the wait for TCP. So the TCP connections must have passed.
bool Edge::loses_only_known_rails() const {
  return benches_degraded_ && !echoes_.passed() && echoes_.carries_traffic() && dials_.passed() &&
         echoes_.loss_is_known();
}

bool Edge::awaits_late_echo(Time now) const {
  const bool has_had_a_moment = volleys_ + (now >= next_volley_ ? 1 : 0) > volleys_for_benched_ports;
  if (echoes_.across() == Across::apart)
    return benches_degraded_ ? !has_had_a_moment : volleys_across_ < volleys_across_rails;
  if (bench_.is_worth_waiting() || !echoes_.passed()) return !has_had_a_moment;
  return now < next_volley_ && !echoes_.in_order();
}

bool Edge::advance(Time now) {
  if (!result_) try_across(now >= next_volley_);
  const bool has_all_answers = (echoes_.passed() && dials_.passed()) || loses_only_known_rails();
  if (!result_ && has_all_answers && !awaits_late_echo(now)) finish();
  if (result_ || now < next_volley_) return false;
  next_volley_ = now + volley_interval;

  const bool counted = echoes_.ping(volleys_++) || !waits_for_addresses_;
  faulty_volleys_ = echoes_.fault() ? faulty_volleys_ + 1 : 0;
  if (faulty_volleys_ == volleys_of_a_lasting_fault) {
    give_up("a ping could not be sent: " + echoes_.fault().value_or(""));
    return false;
  }
  // While a ping cannot be sent, keep half of the patience. An address that resolves late then still gets its pings.
  silent_volleys_ = counted ? silent_volleys_ + 1 : std::min(silent_volleys_, patience_ / 2);
  const DialResult dial = dials_.best();
  // Only a passed connection counts as progress. A firewall that rejects connections sends about one ICMP error a
  // second, so counting failures would prolong the wait.
  stalled_volleys_ = dial.passed == connections_passed_ ? stalled_volleys_ + 1 : 0;
  connections_passed_ = dial.passed;

  const bool echoes_over =
      (echoes_.passed() && (!dials_.passed() || (!bench_.is_worth_waiting() && echoes_.across() != Across::apart))) ||
      silent_volleys_ >= patience_;
  const bool dials_over = !dials_.waiting() || stalled_volleys_ >= patience_ + extra_tcp_patience;
  if (!echoes_over || !dials_over) {
    last_chances_.reset();
    control_sent_ = control_echoed_ = false;
    volleys_since_ask_ = 0;
    return false;
  }
  if (!last_chances_) return volleys_since_ask_++ % volleys_between_asks == 0;
  wants_control_ = !echoes_.passed() && !control_echoed_;
  if (--*last_chances_ < (awaits_control() ? -extra_control_patience : 0)) finish();
  return false;
}

void Edge::take_echo(const Ping& echo) {
  bench_.take_echo(echo);
  echoes_.take_echo(echo);
  control_echoed_ = control_echoed_ || control_sent_;
  // Update the result. A port that finds a partner late is kept for the job, so it must not be reported as lost.
  if (result_ && result_->known_loss) finish();
}

void Edge::take_listening(bool ready, const std::string& fault) {
  if (!result_ && !fault.empty() && !echoes_.passed())
    return give_up("another node could not send its reply: " + printable(fault, 200));
  if (ready && volleys_since_ask_ > 0 && !last_chances_) last_chances_ = volleys_after_confirmation;
}

}  // namespace fabric_check
