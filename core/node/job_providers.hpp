// Finds out whether the provider that a job's MPI would pick can build an endpoint, and if not, which one can.
#pragma once

#include <string>

#include "core/base/system/clock.hpp"
#include "core/base/system/files.hpp"
#include "core/model/change.hpp"
#include "core/model/providers.hpp"

namespace fabric_check {

// Loads `library` in a child, so the caller must have no other thread. A provider that crashes the child is broken. A
// provider that hangs until the deadline is untested. Returns an error if the library cannot list its providers.
Result<Providers> probe_providers(const std::string& library, const Environment& job, Time deadline);

}  // namespace fabric_check
