#include "spank/watch/sampler.hpp"

#include "core/observe/sysfs/counters.hpp"
#include "spank/run_directory.hpp"
#include "spank/shared_node.hpp"

namespace fabric_check {
namespace {

// A short job is over by then, and a longer one has opened its devices without waiting behind us.
constexpr std::chrono::seconds first_sample{2};
constexpr std::chrono::seconds counters_interval{60};
// Each look at the processes waits as long as the job has run, up to this.
constexpr std::chrono::hours longest_processes_interval{1};
// However fast a link flaps.
constexpr std::chrono::milliseconds least_look_interval{500};

}  // namespace

Sampler::Sampler(const WatchOrders& orders)
    : processes_{orders.job, orders.owner}, next_sample_(last_look_ + first_sample) {
  for (const WatchedPort& port : orders.ports) {
    ports_.push_back(port.as_port());
    files_.emplace_back("", port);
  }
  known_ = first_lookout(orders.ports, read_ports(true));
}

Look Sampler::read_ports(bool with_counters) const {
  Look look{Clock::now()};
  for (const SignFiles& files : files_) look.signs.push_back(files.read());
  if (with_counters) look.counters = read_counters("", ports_, 0);
  return look;
}

void Sampler::take(Look look, bool with_processes) {
  if (with_processes || needs_holdings(known_, look)) {
    look.holdings = processes_.holdings();
    look.has_other_job = needs_holdings(known_, look) && runs_step_of_another_job(processes_.job);
    if (look.holdings->has_processes) last_seen_alive_ = look.time;
  }
  known_ = after_look(std::move(known_), look);
  last_look_ = look.time;
}

Time Sampler::next_look() const {
  const Time due = has_alarm_ ? last_look_ : std::min(next_sample_, next_lasting_loss(known_));
  return std::max(due, last_look_ + least_look_interval);
}

bool Sampler::look_if_due() {
  has_alarm_ = events_.take() || has_alarm_;
  const Time now = Clock::now();
  if (now < next_look()) return false;
  if (!std::exchange(has_events_, true)) events_.open(ports_);

  const bool with_counters = std::exchange(has_alarm_, false) || now >= next_counters_;
  const bool with_processes = now >= next_processes_;
  next_sample_ = now + sample_interval;
  if (with_counters) next_counters_ = now + counters_interval;
  if (with_processes) next_processes_ = now + std::min<Duration>(now - known_.began, longest_processes_interval);
  take(read_ports(with_counters), with_processes);
  return true;
}

void Sampler::look_now(bool is_ending) {
  Look look = read_ports(true);
  look.is_ending = is_ending;
  take(std::move(look), true);
}

void Sampler::take_last_look() { known_ = after_look(std::move(known_), read_ports(true)); }

}  // namespace fabric_check
