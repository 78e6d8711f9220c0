#include "core/report/status/status_json.hpp"

#include "core/policy/incidents/incident_words.hpp"
#include "core/report/json_text.hpp"

namespace fabric_check {
namespace {

Document null_if_zero(std::int64_t number) { return number == 0 ? Document{} : Document(number); }

Document item_document(const StatusItem& item) {
  const bool is_switch = item.trouble == Trouble::suspect_switch || checks::switch_suspect.code == item.code;
  return {{"state", name_of(item.trouble)},
          {"nodes", item.nodes},
          {"port", is_switch ? "" : item.part},
          {"switch", is_switch ? item.part : ""},
          {"code", item.code},
          {"since", null_if_zero(item.since)},
          {"job", null_if_zero(item.job)},
          {"count", item.count},
          {"detail", item.detail},
          {"rail", item.rail ? Document(*item.rail) : Document{}},
          {"other_ports", item.other_ports},
          {"switch_port", item.switch_port},
          {"incident", item.incident ? Document(*item.incident) : Document{}}};
}

Document incident_document(const Incident& incident) {
  return {{"state", incident.loss == Loss::quality ? "warning" : "incident"},
          {"nodes", fold_hosts(incident.nodes)},
          {"count", incident.nodes.size()},
          {"identical_nodes", incident.identical_nodes},
          {"port", places_text(incident)},
          {"code", incident.code},
          {"since", null_if_zero(incident.began)},
          {"detail", incident_text(incident)}};
}

Document offenders_document(const std::vector<Offender>& offenders) {
  Document all = Document::array();
  for (const Offender& one : offenders) {
    all.push_back({{"node", one.node},
                   {"port", one.port},
                   {"switch_port", one.switch_port},
                   {"findings", one.findings},
                   {"drains", one.drains},
                   {"jobs", one.jobs.size()},
                   {"codes", one.codes}});
  }
  return all;
}

Document period_document(const Period& period) {
  const auto from_journals = [&](int count) { return period.nodes_read == 0 ? Document{} : Document(count); };
  Document skipped = Document::array();
  for (const auto& [reason, nodes] : period.skipped)
    skipped.push_back({{"nodes", fold_hosts(nodes)}, {"reason", reason}});
  return {{"since", period.since},
          {"refused", period.refused},
          {"corrected", from_journals(period.corrected)},
          {"drains", period.drains},
          {"would_refuse", from_journals(period.would_refuse)},
          {"would_correct", from_journals(period.would_correct)},
          {"would_drain", period.would_drain},
          {"worst_cables", offenders_document(period.worst_cables)},
          {"worst_nodes", offenders_document(period.worst_nodes)},
          {"nodes_read", period.nodes_read},
          {"skipped", skipped}};
}

}  // namespace

std::string status_json(const ClusterStatus& status, const std::optional<Period>& period) {
  Document document{{"schema", 1},
                    {"time", status.time},
                    {"healthy", status.is_healthy()},
                    {"mode", name_of(status.mode)},
                    {"nodes", status.nodes},
                    {"budget", status.budget},
                    {"budget_left", status.budget_left},
                    {"incidents", Document::array()},
                    {"items", Document::array()}};
  for (const Incident& incident : status.incidents) document["incidents"].push_back(incident_document(incident));
  for (const StatusItem& item : status.items) document["items"].push_back(item_document(item));
  document["swept"] = status.swept;
  if (period) document["period"] = period_document(*period);
  return document_text(document);
}

}  // namespace fabric_check
