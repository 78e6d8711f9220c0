// Passes the verdict down the tree. If a child does not accept the verdict, that child's children get it directly.
#pragma once

#include <map>

#include "core/decide/topology.hpp"
#include "core/exchange/outbox.hpp"
#include "core/exchange/timing.hpp"

namespace fabric_check {

class Broadcast {
 public:
  Broadcast(Outbox& outbox, const Timing& timing, SharedMessage verdict, int rank, Time now);

  // Returns when to call again, or Time::max() once the broadcast is over.
  Time advance(Time now);
  [[nodiscard]] bool missed_some() const { return missed_some_; }
  [[nodiscard]] const Verdict& verdict() const { return *message_->verdict; }

 private:
  struct Delivery {
    Time posted;
    bool bypassed = false;
  };

  void post_below(int rank, Time now);

  Outbox& outbox_;
  const Timing& timing_;
  SharedMessage message_;
  Topology topology_;
  std::map<int, Delivery> waiting_;
  bool missed_some_ = false;
};

}  // namespace fabric_check
