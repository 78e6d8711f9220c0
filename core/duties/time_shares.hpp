// How the plugin and the helper share out the site's one `timeout`. core/exchange/timing.hpp does so for the rounds.
#pragma once

#include "core/base/system/clock.hpp"

namespace fabric_check {

// The plugin and the scripts end the helper at the full timeout.
inline constexpr Share helper_share{95};
// A step that checks for a batch step must end within that one's deadline.
inline constexpr Share relay_share{85};

// The most that each of these may take.
inline constexpr Share providers_share{50};
inline constexpr Share addresses_share{25};
inline constexpr Share user_access_share{25};
inline constexpr Share watchers_end_share{50};
inline constexpr Share counters_share{10};
inline constexpr Share comment_share{10};
inline constexpr Share neighbours_share{5};
// Of what is left once the verdict is reached.
inline constexpr Share switch_review_share{50};

// Kept back at the end of a hook: for the records, and from the work that must leave time for more than that.
inline constexpr Share records_share{5};
inline constexpr Share after_own_check_share{25};

}  // namespace fabric_check
