// Builds a libfabric endpoint with the calls, flags and order of MPICH's MPI_Init, which Intel MPI and MVAPICH share.
#pragma once

#include <string>
#include <vector>

#include "core/probe/ofi/libfabric.hpp"

namespace fabric_check {

enum class EndpointState : char { works = 'w', broken = 'b', untested = 'u' };

struct TrialResult {
  EndpointState state = EndpointState::untested;
  std::string failure;
};

// The providers of reliable endpoints, layers included ("verbs;ofi_rxm"), in the library's order.
std::vector<std::string> list_providers(const Libfabric& api);

// Tries the provider that FI_PROVIDER selects. Call only in a process that is about to exit. The function closes
// nothing, because a failure in closing would not affect MPI_Init.
TrialResult build_mpi_endpoint(const Libfabric& api);

}  // namespace fabric_check
