// Owners for the verbs objects that the ports and the meter share. Failures are thrown: see open_or_explain().
#pragma once

#include <infiniband/verbs.h>

#include <cstdlib>

#include "core/base/system/fd.hpp"
#include "core/probe/port_choice.hpp"
#include "core/probe/verbs/port_address.hpp"

namespace fabric_check {

using ProtectionDomain = Owned<ibv_pd, ibv_dealloc_pd>;
using QueuePair = Owned<ibv_qp, ibv_destroy_qp>;

// The caller has tried the device file, so a device that is not listed lacks its provider.
Owned<ibv_context, ibv_close_device> open_verbs_device(const Port& port);
ibv_port_attr query_port(ibv_context* context, int number);
inline std::size_t bytes_of(ibv_mtu mtu) { return std::size_t{128} << mtu; }
void make_nonblocking(int fd);

// An open device, seen through one port, GID and partition key.
class VerbsPort {
 public:
  VerbsPort(const Port& port, const PortChoice& choice);

  [[nodiscard]] ibv_context* context() const { return context_.get(); }
  [[nodiscard]] ibv_pd* domain() const { return domain_.get(); }
  [[nodiscard]] Fabric fabric() const { return fabric_; }
  [[nodiscard]] const ibv_port_attr& attributes() const { return attributes_; }
  [[nodiscard]] QueueAddress address_of(std::uint32_t queue) const;
  // Nothing if the address cannot be an ordinary queue pair on this kind of fabric.
  [[nodiscard]] std::optional<ibv_ah_attr> path_to(const QueueAddress& peer) const;
  // From RESET to INIT. `attributes` and `mask` have what the kind of queue pair adds.
  void initialize(ibv_qp* queue, ibv_qp_attr attributes, int mask) const;

 private:
  Owned<ibv_context, ibv_close_device> context_;
  ProtectionDomain domain_;
  Fabric fabric_;
  std::uint8_t number_;
  ibv_port_attr attributes_;
  TableSlots slots_;
  Path path_;
  ibv_gid gid_{};
};

void move_to_state(ibv_qp* queue, ibv_qp_state state, ibv_qp_attr attributes = {}, int mask = 0);

// Zeroed, and on pages of its own.
class RegisteredMemory {
 public:
  RegisteredMemory(ibv_pd* domain, std::size_t size, unsigned access = IBV_ACCESS_LOCAL_WRITE);

  [[nodiscard]] char* at(std::size_t offset) const { return bytes_.get() + offset; }
  [[nodiscard]] ibv_sge piece(std::size_t offset, std::size_t size) const;
  [[nodiscard]] std::uint32_t remote_key() const { return region_->rkey; }

 private:
  Owned<char, std::free> bytes_;
  Owned<ibv_mr, ibv_dereg_mr> region_;
};

// How many pieces fit in a share of the locked-memory limit that leaves room for other ports.
std::size_t affordable_pieces(std::size_t piece_bytes, std::size_t least, std::size_t most);

// These give whether the request was posted, and else set errno. An empty piece stands for no data.
bool post_receive(ibv_qp* queue, std::uint64_t id, ibv_sge piece);
bool post_send(ibv_qp* queue, ibv_send_wr request, ibv_sge piece);

class CompletionQueue {
 public:
  enum class Wakes { never, through_fd };
  CompletionQueue(ibv_context* context, std::size_t depth, Wakes wakes);

  [[nodiscard]] ibv_cq* get() const { return queue_.get(); }
  [[nodiscard]] int fd() const { return channel_ ? channel_->fd : -1; }
  std::optional<ibv_wc> next();
  // Call when fd() is readable, and then take every completion. Only later completions make fd() readable again.
  void rearm();

 private:
  Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
  Owned<ibv_cq, ibv_destroy_cq> queue_;
};

// Every send is signalled, and every request has at most one piece.
ibv_qp_init_attr queue_shape(ibv_qp_type type, const CompletionQueue& completions, std::size_t sends,
                             std::size_t receives);

}  // namespace fabric_check
