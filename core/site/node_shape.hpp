// What a node tells `survey` of itself.
#pragma once

#include "core/model/profile.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

struct SurveyedPort {
  std::string label;
  std::string make;
  PortState state = PortState::active;
  double rate_gbps = 0;
  bool is_incidental = false;  // As in PortFacts.
  std::string why;             // Why it is a rail, or is not.
  Fabric fabric = Fabric::ib;
  FABRIC_CHECK_FIELDS(SurveyedPort, label, make, state, rate_gbps, is_incidental, why, fabric);

  [[nodiscard]] bool active() const { return state == PortState::active; }
};

struct NodeShape {
  static constexpr int format = 1;

  Fabric fabric = Fabric::tcp;       // What the node would use with no settings.
  std::vector<SurveyedPort> rails;   // Its ports of that network that are Active, or that the node itself misses.
  std::vector<SurveyedPort> others;  // Internal ports are left out.
  FABRIC_CHECK_FIELDS(NodeShape, fabric, rails, others);
};

// The verdict is that of the node's check by itself, and has a choice.
NodeShape shape_of(const Profile& profile, const Verdict& verdict);

// Whether the ports that are meant for jobs may be down, so that the node has chosen others or none.
bool may_be_in_outage(const NodeShape& shape);

// Null if there is none.
const SurveyedPort* find_port(const std::vector<SurveyedPort>& ports, const std::string& label);

}  // namespace fabric_check
