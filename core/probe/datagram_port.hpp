// The seam between the ping logic and a real port: unreliable datagrams to opaque addresses.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fabric_check {

enum class Sent {
  done,         // Handed to the port, which proves nothing about delivery.
  resolving,    // The address is being resolved in the background; the datagram leaves once it is.
  unreachable,  // The address did not resolve. This port does not try it again.
  local_fault,  // Our own call failed, which says nothing about the fabric.
};

inline constexpr std::size_t max_port_address_bytes = 128;

// The kernel waits one second for an address, and asks a second time only then. So one lost request or reply fails the
// first attempt.
inline constexpr int resolve_attempts = 2;

// No member blocks, the destructor included.
class DatagramPort {
 public:
  virtual ~DatagramPort() = default;
  // Printable ASCII, which another node's port of the same kind can send to.
  [[nodiscard]] virtual std::string address() const = 0;
  // The largest datagram; one of this size crosses the wire as a packet of the full MTU.
  [[nodiscard]] virtual std::size_t mtu() const = 0;
  virtual Sent send(const std::string& to, std::string_view datagram) = 0;
  // Marks an address as unlikely to resolve. The address gets one attempt, because some drivers make the next address
  // wait for it.
  virtual void note_as_guess(const std::string& /*to*/) {}

  // The cause of the latest `local_fault`, such as "ibv_post_send: Invalid argument".
  [[nodiscard]] virtual std::string fault() const = 0;

  // Also makes progress. The caller repeats it until it gives nothing.
  virtual std::optional<std::string> receive() = 0;
  // Readable when receive() has work. If it is -1 the caller polls.
  [[nodiscard]] virtual int fd() const = 0;
};

}  // namespace fabric_check
