#include "core/decide/networks/alternatives.hpp"

#include "core/decide/networks/common_addressing.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_other_networks = 2;

}  // namespace

Choice network_part(const Choice& choice) {
  return {.fabric = choice.fabric,
          .asked = choice.asked,
          .networks = choice.networks,
          .passed_over = choice.passed_over,
          .retries_silent = choice.retries_silent,
          .attempt = choice.attempt,
          .meets_on_lesser = choice.meets_on_lesser,
          .connects = choice.connects};
}

const std::string* familiar_firewall(const Round& round, const Assessment& assessment) {
  if (!assessment.firewalled || assessment.failed() || !assessment.lossy.empty()) return nullptr;
  for (const auto& [profile, ranks] : round.summary.profiles) {
    if (profile.known_firewall) return &*profile.known_firewall;
  }
  return nullptr;
}

std::vector<Choice> alternatives(const RoundView& view, const Choice& usual, const Assessment& assessment) {
  const Round& round = *view.round;
  const Fabric fabric = usual.fabric;
  std::vector<Choice> choices;
  const auto add = [&]() -> Choice& { return choices.emplace_back(network_part(usual)); };
  if (!assessment.lossy.empty()) {
    if (const auto kind = other_common_gid_kind(view.nodes, fabric)) add().gid_kind = kind;
    if (const auto pkey = other_common_pkey(view.nodes, fabric)) add().pkey = pkey;
    for (const int address : other_addresses(view.nodes, fabric)) add().address = address;
    // Some RoCE networks drop datagrams, but carry the connections that jobs use.
    const auto passes = [](const EdgeResult& edge) { return edge.carries_traffic(); };
    if (fabric == Fabric::roce && !usual.connects && !view.any_echoes(passes)) add().connects = true;
  }
  if (fabric == Fabric::tcp && assessment.tcp_trouble && (assessment.failed() || assessment.firewalled)) {
    const std::string* open_network = familiar_firewall(round, assessment);
    if (open_network != nullptr && !open_network->empty()) {
      add().network = *open_network;
      return choices;
    }
    // Each node lists its usual network first, so start at the second.
    for (std::size_t i = 1; i < round.summary.networks.size() && choices.size() < max_other_networks; ++i) {
      const auto& [network, ranks] = round.summary.networks[i];
      if (ranks == round.summary.heard()) add().network = network;
    }
  }
  return choices;
}

}  // namespace fabric_check
