// The container image that a task will run in.
#pragma once

#include <string>
#include <vector>

#include "core/base/environment.hpp"

namespace fabric_check {

struct ImageMount {
  std::string inside;
  std::string source;  // Empty: a new file system with nothing in it.
};

struct ImageView {
  std::string root;                // A folder on the host. Empty: its files cannot be seen.
  std::vector<ImageMount> mounts;  // A later mount covers an earlier one.
  Environment environment;         // The variables inside the container.
  std::string device_remedy;       // How to give the container /dev/infiniband, with this runtime.
};

// What the image has for one port.
struct ImageVerbs {
  std::string port;
  std::string device_file;
  bool has_device_file = true;
  bool has_library = true;
  std::string provider;     // "mlx5"
  std::string wanted_file;  // The provider, as this libibverbs would load it.
  enum class Provider { usable, missing, unlisted, other_abi } state = Provider::usable;
  std::string found_file;  // With `other_abi`: the provider that the image has instead.
};

}  // namespace fabric_check
