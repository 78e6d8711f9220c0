#include "core/site/node_shape.hpp"

#include "core/base/text.hpp"

namespace fabric_check {

NodeShape shape_of(const Profile& profile, const Verdict& verdict) {
  NodeShape shape{verdict.choice.value().fabric};
  for (const PortStatus& status : verdict.nodes.at(0).value.ports) {
    const PortFacts* facts = port_named(profile, status.label());
    if (facts == nullptr || status.role == Role::internal) continue;
    const auto names_port = [&](const Finding& finding) {
      return finding.severity != Severity::note && contains(split(finding.port, ','), status.label());
    };
    const bool is_rail =
        status.role == Role::job && (facts->active() || !ranks_where(verdict.findings, names_port).empty());
    (is_rail ? shape.rails : shape.others)
        .push_back({status.label(), facts->make(), status.state, status.rate_gbps, facts->incidental(),
                    status.role == Role::job && !is_rail ? "it is not Active" : status.why});
  }
  return shape;
}

const SurveyedPort* find_port(const std::vector<SurveyedPort>& ports, const std::string& label) {
  const auto found = std::ranges::find(ports, label, &SurveyedPort::label);
  return found == ports.end() ? nullptr : &*found;
}

}  // namespace fabric_check
