#include "core/exchange/streams/stream_channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <thread>

#include "core/base/system/files.hpp"
#include "core/exchange/streams/hub.hpp"

namespace fabric_check {

// A stream belongs to one check, so its messages need no nonce. substr() drops the line break that follows the nonce.
std::string frames_of(int from, int to, const Message& message) {
  return frames_of(from, to, std::string_view{encode_message(message, "")}.substr(1));
}

bool await_other_members(int rank, int input, int output, Time deadline) {
  if (!write_all(output, frames_of(rank, MemberNote{}))) return false;
  // Read one byte at a time, because everything after the first line belongs to the StreamChannel.
  std::string line;
  pollfd readable{.fd = input, .events = POLLIN};
  for (char next = 0; poll(&readable, 1, milliseconds_until(deadline)) > 0 && read(input, &next, 1) == 1;
       line += next) {
    if (next == '\n') return line == all_have_started;
  }
  return false;
}

StreamChannel::StreamChannel(int rank, int nodes, int input, int output, std::function<void()> at_end)
    : rank_(rank), output_(output) {
  std::thread{[rank, nodes, input, inbox = inbox_, at_end = std::move(at_end)] {
    read_to_end(rank, nodes, input, *inbox);
    at_end();
  }}.detach();
}

void StreamChannel::read_to_end(int rank, int nodes, int input, Inbox& inbox) {
  LineReader lines;
  FrameJoiner texts;
  const auto take_line = [&](std::string_view line) {
    const std::optional<Frame> frame = parse_frame(line);
    const std::optional<std::string> text = frame && frame->to == rank ? texts.add(*frame) : std::nullopt;
    if (!text) return;
    if (auto message = decode_message("\n" + *text, "", nodes))
      inbox.add(std::make_shared<const Message>(std::move(*message)));
  };
  std::array<char, 65536> buffer;
  for (ssize_t count = 0; (count = read(input, buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) return;
    if (count > 0) lines.add({buffer.data(), static_cast<std::size_t>(count)}, take_line);
  }
}

void StreamChannel::Inbox::add(ChannelEvent event) {
  const std::lock_guard guard{mutex};
  events.push_back(std::move(event));
  poller.wake();
}

// This waits if srun has stopped reading. No message passes then in any case, and the hub's deadline ends the step.
void StreamChannel::send(int id, int rank, SharedMessage message) {
  inbox_->add(Receipt{id, write_all(output_, frames_of(rank_, rank, *message))});
}

std::optional<ChannelEvent> StreamChannel::receive() {
  const std::lock_guard guard{inbox_->mutex};
  if (inbox_->events.empty()) {
    inbox_->poller.ready();
    return std::nullopt;
  }
  ChannelEvent event = std::move(inbox_->events.front());
  inbox_->events.pop_front();
  return event;
}

}  // namespace fabric_check
