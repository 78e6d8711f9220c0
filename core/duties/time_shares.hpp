// How the plugin and the helper share out the site's one `timeout`. core/exchange/timing.hpp does so for the rounds.
#pragma once

#include "core/base/system/clock.hpp"

namespace fabric_check {

// The plugin and the scripts end the helper at the full timeout.
inline constexpr Share helper_share{95};
// A step that runs the check for a batch step must end within the batch step's deadline.
inline constexpr Share relay_share{85};

// The largest share of the timeout that each of these tasks may take.
inline constexpr Share providers_share{50};
inline constexpr Share addresses_share{25};
inline constexpr Share user_access_share{25};
inline constexpr Share watchers_end_share{50};
inline constexpr Share counters_share{10};
inline constexpr Share comment_share{10};
inline constexpr Share neighbours_share{5};
// A share of the time that is left once the verdict is reached.
inline constexpr Share switch_review_share{50};

// Time that is kept back at the end of a hook: for writing the records, and for all that follows a node's own check.
inline constexpr Share records_share{5};
inline constexpr Share after_own_check_share{25};

}  // namespace fabric_check
