// The rules of each communication library. docs/variables.md has them as a table.
#pragma once

#include "core/stacks/frame/correction.hpp"
#include "core/stacks/frame/names.hpp"

namespace fabric_check {

void choose_provider(Correction& job);
void correct_libfabric(Correction& job);
void correct_mvapich2(Correction& job);
void correct_mvapich(Correction& job);
void correct_intel_mpi(Correction& job);
void correct_ucx(Correction& job);
void correct_open_mpi(Correction& job);
void correct_nccl(Correction& job);
void correct_nvshmem(Correction& job);
void correct_omni_path(Correction& job);
void correct_enroot(Correction& job);
void warn_of_other_variables(Correction& job);

// NVSHMEM finds its interface as NCCL does.
void correct_nccl_interface(Correction& job, const std::string& library, std::string_view name);

// MVAPICH 3 and 4 took over these rules, and renamed the variables.
struct RailVariables {
  const char* library;
  std::string_view devices;
  std::string_view port;
  std::string_view device_count;
  std::string_view port_count;
};
// Gives the ports that it opens.
PortList correct_rails(Correction& job, const RailVariables& names, std::optional<Fabric> wanted);

struct VerbsVariables {
  std::string_view provider;
  std::string_view interface;
  std::string_view device;
};
// Gives the ports that it may use.
PortList correct_verbs_provider(Correction& job, const VerbsVariables& names);

}  // namespace fabric_check
