// Child processes that can always be abandoned: one stuck in a driver never holds up its parent.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/system/clock.hpp"
#include "core/base/system/fd.hpp"
#include "core/base/system/files.hpp"

namespace fabric_check {

// The child's standard output is a pipe to us. It inherits no other descriptor: by default, input and errors are
// /dev/null.
class Child {
 public:
  // `arguments[0]` is the program's absolute path. `environment` holds NAME=value entries.
  static Result<Child> spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& environment,
                             int input = -1, int errors = -1);
  // Runs `work` in a copy of this process, which must have no other thread. What it returns is the output.
  static Result<Child> fork(const std::function<std::string()>& work);

  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, -1)), output_(std::move(other.output_)) {}
  Child& operator=(Child&&) = delete;
  ~Child();

  [[nodiscard]] int fd() const { return output_.get(); }
  // The next piece of output: empty at its end, absent if nothing came by the deadline.
  std::optional<std::string> read_some(Time deadline);
  // The output until its end or the deadline. It stops at the first piece that passes the limit.
  std::string read_output(Time deadline, std::size_t limit);
  void send_signal(int number) const;
  // Waits for a clean exit. The error says how the child ended instead.
  Result<> wait(Time deadline);
  // All of the output of a child that exits cleanly by the deadline.
  Result<std::string> finish(Time deadline, std::size_t limit = std::size_t{16} << 20);

 private:
  Child(pid_t pid, Fd output) : pid_(pid), output_(std::move(output)) {}

  pid_t pid_;
  Fd output_;
};

// Returns only if the program cannot be run.
void execute(const std::vector<std::string>& arguments, const std::vector<std::string>& environment);
// Makes only system calls, so it is safe between fork and exec.
void close_files_from(int first);
// Returns the child's wait status, or nothing if the child has not ended by the deadline.
std::optional<int> reap_child(pid_t pid, Time deadline);

// Starts a program in a session of its own, which outlives this process and shares none of its files but `input`.
Result<> spawn_detached(const std::vector<std::string>& arguments, const std::vector<std::string>& environment,
                        int input = -1);

// The path of the running program.
std::string own_executable();

}  // namespace fabric_check
