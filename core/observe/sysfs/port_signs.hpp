// The few files of a port that its watcher reads at every sample.
#pragma once

#include <string>
#include <vector>

#include "core/model/job/watched_port.hpp"

namespace fabric_check {

class SignFiles {
 public:
  // It finds out which counters the driver has. `root` is "" for the live machine.
  SignFiles(std::string root, WatchedPort port);

  [[nodiscard]] PortSigns read() const;

 private:
  [[nodiscard]] std::string folder_of(const std::string& device) const;

  std::string root_;
  WatchedPort port_;
  std::vector<const char*> timeouts_;
  std::vector<const char*> give_ups_;
};

}  // namespace fabric_check
