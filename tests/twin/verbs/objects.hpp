// The verbs objects of the stand-in. One lock guards them all.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/twin/verbs/cable.hpp"
#include "tests/twin/verbs/metered_lock.hpp"

namespace twin {

using Clock = std::chrono::steady_clock;

inline constexpr int max_requests = 32768;
inline constexpr int max_pieces = 30;
inline constexpr int max_objects = 1 << 17;
inline constexpr int max_reads = 16;
inline constexpr std::uint32_t low_24_bits = 0xffffff;

struct Domain : ibv_pd {
  int users = 0;
};

struct Region : ibv_mr {
  unsigned access = 0;
  std::uint64_t start = 0;  // The address by which peers know it.
};

struct Channel : ibv_comp_channel {
  std::deque<ibv_cq*> events;
};

struct CompletionQueue : ibv_cq {
  std::deque<ibv_wc> entries;
  std::atomic<bool> has_news = false;  // Lets a program spin without holding the lock.
  enum class Wakes { never, if_solicited, always } wakes = Wakes::never;
  bool overrun = false;
  int users = 0;
};

// Where packets go.
struct Path {
  int port = 0;
  int station = 0;
  bool has_header = false;
  GidEntry source;
  ibv_gid destination{};
  int source_index = 0;
  int traffic_class = 0;
  int service_level = 0;
  bool is_forwarded = false;
};

struct AddressHandle : ibv_ah {
  Path path;
};

struct Receive {
  std::uint64_t id = 0;
  std::vector<ibv_sge> pieces;
};

struct Request {
  ibv_send_wr posted{};  // Its pointers are not followed after posting.
  std::string bytes;
  ibv_wc_status fault = IBV_WC_SUCCESS;  // Found when it was posted.
};

// The state of a reliable connection. One chunk is in flight at a time.
struct Connection {
  Path path;
  std::deque<Request> requests;
  std::size_t acknowledged = 0;  // Bytes of the first request.
  std::uint64_t attempt = 0;     // Timers of earlier attempts do nothing.
  bool awaits_answer = false;
  Clock::time_point sent_at;
  int timeouts = 0;
  int refusals = 0;
  std::optional<std::uint32_t> last_taken;  // The sequence number.
};

struct QueuePair : ibv_qp {
  ibv_qp_init_attr shape{};
  ibv_qp_attr settings{};
  std::deque<Receive> receives;
  std::size_t unreaped_sends = 0;  // Slots are free again only once a completion has been polled.
  std::size_t sends_since_completion = 0;
  std::deque<std::size_t> slots_by_completion;
  Connection connection;
  int socket = -1;
  std::string socket_path;
};

struct Card {
  MeteredLock lock;
  std::map<std::uint32_t, Region*> regions;  // By key.
  std::map<std::uint32_t, QueuePair*> queues;
  std::size_t locked_bytes = 0;
  std::map<std::pair<std::string, int>, Clock::time_point>
      busy_until;  // By network and station. All connections of a port share its rate.
};

// Never destroyed, since the card's thread outlives main().
inline Card& card() {
  static Card& only = *new Card;
  return only;
}

// For the calls that give a pointer.
inline std::nullptr_t refused(int error) {
  errno = error;
  return nullptr;
}

inline int bytes_in(ibv_mtu mtu) { return 128 << mtu; }

// Null unless the key is of this domain, covers the range and gives that access.
char* registered(const ibv_pd* domain, std::uint32_t key, std::uint64_t address, std::size_t size, unsigned access);

void add_completion(ibv_cq* queue, const ibv_wc& completion, bool solicited = false);
void complete_send(QueuePair& queue, const ibv_send_wr& request, ibv_wc_status status);
// Completes the first receive. The status of `completion` is kept.
void complete_receive(QueuePair& queue, ibv_wc completion, bool solicited = false);
// Copies into the first receive.
ibv_wc_status scatter(const QueuePair& queue, std::size_t offset, std::string_view bytes);
// Moves to the error state, and flushes all work.
void break_queue(QueuePair& queue);

// Gives an errno. On Ethernet it waits for a silent neighbour, so the lock must not be held.
int resolve_path(ibv_context* context, const ibv_ah_attr& address, Path& path);

int poll_completions(ibv_cq* queue, int most, ibv_wc* completions);
int request_notice(ibv_cq* queue, int solicited_only);
int post_sends(ibv_qp* queue, ibv_send_wr* first, ibv_send_wr** rejected);
int post_receives(ibv_qp* queue, ibv_recv_wr* first, ibv_recv_wr** rejected);

}  // namespace twin
