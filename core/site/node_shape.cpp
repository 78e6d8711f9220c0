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
                    status.role == Role::job && !is_rail ? "it is not Active" : status.why, status.fabric});
  }
  return shape;
}

bool may_be_in_outage(const NodeShape& shape) {
  std::vector<SurveyedPort> down = shape.others;
  std::erase_if(down, [](const SurveyedPort& port) { return port.is_incidental || port.active(); });
  if (shape.rails.empty()) return !down.empty();
  const auto is_built_for_jobs = [](Fabric fabric) { return !traits_of(fabric).is_on_ip(); };
  if (!is_built_for_jobs(shape.fabric) && std::ranges::any_of(down, is_built_for_jobs, &SurveyedPort::fabric))
    return true;
  // Each card may have a spare second port, but no more.
  const std::ptrdiff_t active = std::ranges::count_if(shape.rails, &SurveyedPort::active);
  return 2 * active < std::ssize(shape.rails) ||
         std::ranges::count(down, shape.rails.front().make, &SurveyedPort::make) > std::ssize(shape.rails);
}

const SurveyedPort* find_port(const std::vector<SurveyedPort>& ports, const std::string& label) {
  const auto found = std::ranges::find(ports, label, &SurveyedPort::label);
  return found == ports.end() ? nullptr : &*found;
}

}  // namespace fabric_check
