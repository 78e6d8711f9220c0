#include "tests/simulator/post.hpp"

namespace fabric_check::simulator {
namespace {

constexpr Duration dead_host_blocks = 10s;

}  // namespace

Post::Post(World& world, Tap tap) : world_(world), tap_(std::move(tap)) {
  for (int rank = 0; rank < world.cluster.job.size(); ++rank) mailboxes_.emplace_back(*this, rank);
}

std::optional<ChannelEvent> Post::Mailbox::receive() {
  if (events.empty()) return std::nullopt;
  ChannelEvent event = std::move(events.front());
  events.pop_front();
  return event;
}

void Post::deliver(int rank, ChannelEvent event) {
  mailboxes_[rank].events.push_back(std::move(event));
  world_.wake(rank);
}

void Post::send(int from, int id, int to, const SharedMessage& message) {
  if (!world_.running(from)) return;
  if (tap_) tap_(from, to, *message);
  const Cluster& cluster = world_.cluster;
  const Messaging& messaging = cluster.messaging;
  const auto planned = messaging.mishaps.find(sent_++);
  const auto suffers = [&](Mishap mishap) { return planned != messaging.mishaps.end() && planned->second == mishap; };
  if (suffers(Mishap::sender_dies)) world_.stop(from);
  if (suffers(Mishap::receiver_dies)) world_.stop(to);
  const bool refused = suffers(Mishap::reported_loss) || world_.random.chance(messaging.reported_loss);
  // A node passes over another version's messages, and their sender never learns of it.
  const bool vanishes = suffers(Mishap::unreported_loss) || world_.random.chance(messaging.unreported_loss) ||
                        cluster.nodes[from].version != cluster.nodes[to].version;
  Duration delay = world_.random.up_to(messaging.jitter);
  if (suffers(Mishap::short_delay)) delay += 500ms;
  if (suffers(Mishap::long_delay) || (cluster.nodes[to].host_down && !world_.running(to))) delay += dead_host_blocks;

  Time& busy_until = mailboxes_[to].busy_until;
  busy_until = std::max(busy_until, world_.now()) + messaging.cost;
  world_.at(std::max(busy_until, world_.now(from)) + delay, [this, from, id, to, message, refused, vanishes] {
    const bool taken = !refused && world_.running(to);
    if (taken && !vanishes) deliver(to, message);
    deliver(from, Receipt{id, taken || !world_.cluster.messaging.reports_losses});
  });
}

}  // namespace fabric_check::simulator
