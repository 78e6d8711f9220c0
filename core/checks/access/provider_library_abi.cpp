// The provider's ABI does not match libibverbs or the kernel.

#include "core/checks/access/access.hpp"

namespace fabric_check {
namespace {

void judge_provider_library_abi(const Denial& denial, Report& report) {
  if (denial.error.fault != AccessFault::library_abi) return;
  report.add(denied_port(denial, "has a provider library of the wrong ABI", "a provider built for this libibverbs",
                         "install libibverbs and its providers from one source"));
}

}  // namespace

constinit const Check checks::provider_library_abi{.code = "provider-library-abi",
                                                   .on_denial = judge_provider_library_abi};

}  // namespace fabric_check
