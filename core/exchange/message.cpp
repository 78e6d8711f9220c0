#include "core/exchange/message.hpp"

#include "core/base/codec.hpp"

namespace fabric_check {
namespace {

bool is_sound_plan(const Plan& plan, int leader, int nodes) {
  const bool needs_choice = plan.purpose != Purpose::probe && plan.purpose != Purpose::recall;
  return plan.nodes.has(leader) && plan.nodes.without(RankSet::all(nodes)).empty() && (plan.choice || !needs_choice) &&
         plan.pairing >= 0;
}

bool is_sound_message(const Message& message, int nodes) {
  if (message.from < 0 || message.from >= nodes || message.leader < 0 || message.leader > 1) return false;
  if (message.round < 0) return false;
  if (message.plan && !is_sound_plan(*message.plan, message.leader, nodes)) return false;
  if (message.card && message.card->ports.size() > max_ports) return false;
  switch (message.kind) {
    case MessageKind::start:
      return message.plan.has_value();
    case MessageKind::card:
      return message.card.has_value();
    case MessageKind::report:
      return message.summary && message.summary->heard().without(RankSet::all(nodes)).empty();
    case MessageKind::verdict:
      return message.plan && message.verdict;
    default:
      return true;
  }
}

}  // namespace

std::string encode_message(const Message& message, std::string_view nonce) {
  return std::string{nonce} + "\n" + encode_versioned(message, protocol_version);
}

tl::expected<Message, std::string> decode_message(std::string_view text, std::string_view nonce, int nodes) {
  if (text.size() > max_message_bytes)
    return tl::unexpected("larger than " + std::to_string(max_message_bytes) + " bytes");
  const auto body = after_prefix(text, std::string{nonce} + "\n");
  if (!body) return tl::unexpected(std::string{"meant for another check"});
  auto message = decode_versioned<Message>(*body, protocol_version);
  if (message && !is_sound_message(*message, nodes)) return tl::unexpected(std::string{"makes no sense in this job"});
  return message;
}

}  // namespace fabric_check
