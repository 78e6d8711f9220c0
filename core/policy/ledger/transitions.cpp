#include "core/policy/ledger/transitions.hpp"

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

constexpr std::int64_t first_check_lifetime = std::int64_t{24} * 3600;

constexpr std::array<Transition, names_of(PortEvent{}).size()> transitions = [] {
  using enum Standing;
  // clang-format off
  return std::to_array<Transition>({
      // From:              untried   unused    answered  linked   proven     Closes: rail, own, peers
      /* link          */ {{linked,   linked,   proven,   linked,  proven},   false, true,  false},
      /* new_card_link */ {{linked,   linked,   proven,   linked,  proven},   true,  true,  false},
      /* echo          */ {{proven,   proven,   proven,   proven,  proven},   true,  true,  true},
      /* guest_echo    */ {{answered, answered, answered, proven,  proven},   true,  true,  true},
      /* silence       */ {{unused,   unused,   answered, unused,  proven},   false, false, false},
      /* retired       */ {{untried,  unused,   answered, untried, answered}, false, false, false},
      /* ignored       */ {{untried,  unused,   answered, linked,  proven},   true,  true,  true},
      /* others_link   */ {{untried,  unused,   answered, linked,  proven},   false, true,  false},
      /* others_echo   */ {{untried,  unused,   answered, linked,  proven},   false, true,  true},
  });
  // clang-format on
}();

}  // namespace

const Transition& transition_of(PortEvent event) { return transitions.at(static_cast<std::size_t>(event)); }

PortRecord advance(PortRecord record, PortEvent event, const std::set<std::string>& still_found) {
  const Transition& transition = transition_of(event);
  record.standing = transition.to.at(static_cast<std::size_t>(record.standing));
  std::erase_if(record.faults, [&](const OpenFault& fault) {
    if (fault.loss == Loss::rail) return transition.closes_rail;
    if (fault.loss == Loss::quality && still_found.contains(fault.code)) return false;
    return takes_peers_to_see(fault.code) ? transition.closes_peers : transition.closes_own;
  });
  return record;
}

PortRecord advance(PortRecord record, const Ruling& ruling, std::int64_t now) {
  // An earlier check may have blamed this node for what was the start of the outage, so that check no longer counts as
  // a first check.
  if (ruling.excuse == Excuse::outage || ruling.excuse == Excuse::its_switch) {
    for (OpenFault& fault : record.faults) fault.first_check = 0;
  }
  const auto is_it = [&](const OpenFault& fault) {
    return fault.code == ruling.finding.code && fault.loss == ruling.loss;
  };
  if (ruling.action == Action::none) {
    if (ruling.excuse == Excuse::site_policy) std::erase_if(record.faults, is_it);
    return record;
  }

  OpenFault fault{ruling.finding.code, ruling.loss, ruling.excuse, now, now};
  if (const auto known = std::ranges::find_if(record.faults, is_it); known != record.faults.end()) {
    fault.since = known->since;
    if (now - known->first_check <= first_check_lifetime) fault.first_check = known->first_check;
    // Keep the earlier excuse. These two say nothing new, and the node may be out of service for this very fault.
    if (ruling.excuse == Excuse::out_of_service || ruling.excuse == Excuse::no_answer) fault.excuse = known->excuse;
    record.faults.erase(known);
  }
  // Put the latest fault first, because marks name the first fault.
  record.faults.insert(record.faults.begin(), fault);
  return record;
}

bool awaits_second_check(const OpenFault& fault, std::int64_t recheck_after, std::int64_t now) {
  return now - fault.first_check >= recheck_after && now - fault.first_check <= first_check_lifetime;
}

}  // namespace fabric_check
