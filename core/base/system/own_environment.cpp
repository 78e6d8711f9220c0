#include "core/base/system/own_environment.hpp"

#include <features.h>
#if __GLIBC_PREREQ(2, 32)
#include <sys/single_threaded.h>
#endif

#include <cstdlib>
#include <stdexcept>

#include "core/base/system/files.hpp"

namespace fabric_check {
namespace {

// Neither test is enough alone: the kernel also lists an emulator's threads, and the C library also counts threads that
// have ended.
void require_one_thread(const std::string& name) {
#if __GLIBC_PREREQ(2, 32)
  if (__libc_single_threaded != 0) return;
#endif
  if (list_directory("/proc/self/task").size() > 1)
    throw std::logic_error("cannot change " + name + " while threads run");
}

}  // namespace

void set_own_variable(const std::string& name, const std::string& value) {
  require_one_thread(name);
  setenv(name.c_str(), value.c_str(), 1);
}

void unset_own_variable(const std::string& name) {
  require_one_thread(name);
  unsetenv(name.c_str());
}

}  // namespace fabric_check
