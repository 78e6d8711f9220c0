// The interface between the protocol and TCP: one listener that echoes, and batches of connections to the listeners of
// other nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fabric_check {

struct Dial {
  std::string address;  // Numeric.
  int port = 0;
  std::uint64_t token = 0;  // Only the listener with this token echoes, so reaching another host is a failure.
  int connections = 1;
  bool large = false;  // The first connection also echoes several full segments.
};

struct DialResult {
  int passed = 0;
  int failed = 0;
  int pending = 0;             // Connections that failed for a local cause, such as too many files, count nowhere.
  bool large_pending = false;  // The small echo of the first connection came back, and its large one has not.
  std::string error;           // The first failure: "Connection reset by peer".
};

// No member blocks, the destructor included.
class TcpProbe {
 public:
  virtual ~TcpProbe() = default;
  [[nodiscard]] virtual int port() const = 0;
  [[nodiscard]] virtual std::uint64_t token() const = 0;
  // Gives an id for result() and forget().
  virtual int dial(const Dial& dial) = 0;
  [[nodiscard]] virtual DialResult result(int id) const = 0;
  virtual void forget(int id) = 0;
  // Starts a look-up at the first call. Gives its numeric addresses once it is over: none if the name is unknown.
  virtual std::optional<std::vector<std::string>> resolve(const std::string& name) = 0;
  virtual void progress() = 0;
  // Readable when progress() has work, or a look-up is over.
  [[nodiscard]] virtual int fd() const = 0;
};

}  // namespace fabric_check
