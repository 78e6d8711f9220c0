// Turns the error conventions of the C libraries into std::system_error. A probe must not let these exceptions escape.
#pragma once

#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace fabric_check {

// For calls that set errno.
inline void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

template <typename Handle>
Handle* created(Handle* handle, const char* call) {
  require(handle != nullptr, call);
  return handle;
}

// For calls that return an errno, as most verbs do.
inline void require_zero(int code, const char* call) {
  if (code != 0) throw std::system_error(code > 0 ? code : errno, std::generic_category(), call);
}

// Whether an error is a shortage on this machine, and so says nothing about the network.
inline bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS || error == EAGAIN;
}

inline std::uint64_t random_token() {
  std::uint64_t token = 0;
  require(getrandom(&token, sizeof token, 0) == sizeof token, "getrandom");
  return token;
}

}  // namespace fabric_check
