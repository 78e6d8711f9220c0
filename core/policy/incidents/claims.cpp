#include "core/policy/incidents/claims.hpp"

#include "core/base/text.hpp"
#include "core/policy/incidents/incident_words.hpp"

namespace fabric_check {
namespace {

constexpr std::string_view budget_code = "budget";

bool is_spared_for_budget(const PoolNode& node) {
  return node.in_service() && std::ranges::any_of(node.marks(), [](const Mark& mark) {
           return mark.kind == marks::faulty && mark.subject == name_of(Excuse::budget);
         });
}

bool is_about(const Mark& claim, std::string_view code, const std::vector<std::string>& places) {
  return symptom_of(claim.code) == symptom_of(code) &&
         std::ranges::any_of(ports_in(claim.port), [&](const std::string& place) { return contains(places, place); });
}

bool is_claim_of(const Mark& claim, const Incident& incident) {
  const bool is_of_its_time =
      claim.time >= incident.began - burst_seconds && claim.time <= incident.last + burst_seconds;
  return incident.loss != Loss::quality && is_about(claim, incident.code, incident.places) &&
         (incident.is_wide || is_of_its_time);
}

Hosts nodes_where(const std::vector<PoolNode>& pool, const auto& holds) {
  Hosts names;
  for (const PoolNode& node : pool) {
    if (holds(node)) names.push_back(node.name);
  }
  return names;
}

bool is_in_grave_incident(const PoolNode& own, const std::vector<Incident>& incidents) {
  return std::ranges::any_of(incidents, [&](const Incident& incident) {
    return incident.loss == Loss::node && contains(incident.nodes, own.name);
  });
}

}  // namespace

std::vector<Symptom> recent_losses(const PoolNode& own, std::int64_t now) {
  std::vector<Symptom> recent = symptoms_of(own);
  std::erase_if(recent,
                [&](const Symptom& one) { return one.loss == Loss::quality || now - one.since > burst_seconds; });
  return recent;
}

bool are_all_claimed(const std::vector<Symptom>& losses, const Marks& claims) {
  return std::ranges::all_of(losses, [&](const Symptom& symptom) {
    return std::ranges::any_of(claims, [&](const Mark& claim) {
      return are_rivals(claim, {.time = symptom.since, .code = symptom.code, .port = symptom.place()});
    });
  });
}

bool awaits_budget_claim(const PoolNode& own, const Marks& claims) {
  return is_spared_for_budget(own) && std::ranges::count(claims, budget_code, &Mark::code) == 0;
}

std::vector<Notice> lone_losses(std::vector<Notice> lost_rails, const PoolNode& own,
                                const std::vector<Incident>& incidents) {
  const std::vector<Symptom> symptoms = symptoms_of(own);
  std::erase_if(lost_rails, [&](const Notice& lost) {
    return std::ranges::any_of(symptoms, [&](const Symptom& symptom) {
      return symptom.port == lost.part && symptom.code == lost.code &&
             std::ranges::any_of(incidents, [&](const Incident& incident) {
               return incident.has_symptom(symptom) && contains(incident.nodes, own.name);
             });
    });
  });
  return lost_rails;
}

std::vector<DueNotice> unclaimed(const PoolNode& own, const std::vector<PoolNode>& pool,
                                 const std::vector<Incident>& incidents, const Marks& claims) {
  std::vector<DueNotice> due;
  const std::string kind{marks::incident};
  for (const Incident& incident : incidents) {
    const auto is_its_claim = [&](const Mark& claim) { return is_claim_of(claim, incident); };
    if (incident.loss == Loss::quality || !contains(incident.nodes, own.name) ||
        std::ranges::any_of(claims, is_its_claim))
      continue;
    due.push_back({{kind, incident.last, incident.code, join(incident.places, ","), own.name},
                   {NoticeKind::incident, fold_hosts(incident.nodes), incident.code, places_text(incident),
                    incident_text(incident)}});
  }
  // Send no notice about the budget if the node is in an incident that takes out whole nodes. The incident's notice
  // says more.
  if (awaits_budget_claim(own, claims) && !is_in_grave_incident(own, incidents)) {
    due.push_back({{.kind = kind, .code = std::string{budget_code}, .subject = own.name},
                   {.kind = NoticeKind::budget,
                    .nodes = fold_hosts(nodes_where(pool, is_spared_for_budget)),
                    .message = "max_drained is reached, so faulty nodes stay in service"}});
  }
  return due;
}

bool are_rivals(const Mark& a, const Mark& b) {
  return is_about(a, b.code, ports_in(b.port)) && std::abs(a.time - b.time) <= burst_seconds;
}

bool is_over(const Mark& claim, const std::vector<PoolNode>& pool, const std::vector<Incident>& incidents) {
  if (claim.code == budget_code) return std::ranges::none_of(pool, is_spared_for_budget);
  return std::ranges::none_of(incidents, [&](const Incident& incident) { return is_claim_of(claim, incident); });
}

std::optional<Notice> end_notice(const Mark& claim, const std::string& nodes, const std::vector<PoolNode>& pool) {
  if (claim.code == budget_code) return std::nullopt;
  const Hosts remaining = nodes_where(pool, [&](const PoolNode& node) {
    return std::ranges::any_of(
        symptoms_of(node), [&](const Symptom& symptom) { return is_about(claim, symptom.code, {symptom.place()}); });
  });
  return Notice{
      NoticeKind::incident_end, nodes, claim.code, places_text({.places = ports_in(claim.port)}),
      "the incident is over" + (remaining.empty() ? "" : "; the finding is still on " + fold_hosts(remaining))};
}

}  // namespace fabric_check
