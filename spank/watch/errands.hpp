// A watcher's slow work, each piece in a child process. So the watcher itself stays small, and never waits for Slurm.
#pragma once

#include <functional>
#include <list>
#include <vector>

#include "core/base/system/process.hpp"

namespace fabric_check {

class Errands {
 public:
  using Work = std::function<std::string()>;
  // It gets nothing if the child has failed, or was killed at its deadline.
  using Then = std::function<void(const std::optional<std::string>& output)>;

  // `then` is called from tend(), even if no child could be started.
  void start(const Work& work, Time deadline, Then then);

  // It does not block.
  void tend();

  [[nodiscard]] std::vector<int> fds() const;
  [[nodiscard]] Time next_deadline() const;

 private:
  struct Errand {
    Result<Child> child;
    Time deadline;
    Then then;
    std::string output;
  };

  std::list<Errand> running_;
};

}  // namespace fabric_check
