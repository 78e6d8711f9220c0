// A check of several nodes together, for the prolog and for a test.
#pragma once

#include "core/exchange/participant.hpp"
#include "spank/hooks/hook.hpp"

namespace fabric_check {

struct PeerCheck {
  Job job;
  int rank = 0;
  std::string name;  // Of its sockets. No two checks that run at once have the same.
  std::string nonce;
  NodeContext context;
  LeaderHooks hooks;
  Channel* channel = nullptr;  // Null: slurmd carries the messages, between root's sockets.
};

struct PeerResult : NodeCheck {
  bool led = false;
  bool came_late = false;
};

std::string root_socket_path(const std::string& name, int rank);

PeerResult check_with_peers(const Hook& hook, const Duty& duty, const PeerCheck& check);

}  // namespace fabric_check
