// Tries libfabric's providers in child processes, so the caller must have no other thread.
#pragma once

#include <functional>

#include "core/base/system/clock.hpp"
#include "core/probe/ofi/mpi_endpoint.hpp"

namespace fabric_check {

// Runs `work` in a child, and returns its result. Anything that a provider prints is kept out of that result.
Result<std::string> ask_child(const std::function<std::string()>& work, Time deadline);

// libfabric reads FI_PROVIDER once, and a failed provider may leave damage behind. So each trial gets a process in
// which the library is loaded but has not yet been called. A provider that crashes is broken, and a provider that hangs
// is untested.
TrialResult try_provider(const Libfabric& api, const std::string& provider, Time deadline);

}  // namespace fabric_check
