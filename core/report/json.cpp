#include "core/report/json.hpp"

#include <nlohmann/json.hpp>

#include "core/base/text.hpp"
#include "core/policy/testing/good_nodes.hpp"
#include "core/report/json_text.hpp"

namespace fabric_check {
namespace {

Document text_or_null(const std::optional<std::string>& text) { return text ? Document(*text) : Document{}; }

Document node_document(const std::string& name, const Settlement& node) {
  Document document{
      {"name", name}, {"env", Document::object()}, {"changes", Document::array()}, {"ports", Document::array()}};
  if (node.outlined) document["elsewhere"] = Document::array();
  if (node.rails.all > 0) document["rails"] = {{"left", node.rails.left}, {"all", node.rails.all}};
  for (const Change& change : node.changes) {
    if (change.per_node) {
      document["elsewhere"].push_back(change.name);
      continue;
    }
    if (change.value) document["env"][change.name] = *change.value;
    document["changes"].push_back({{"name", change.name},
                                   {"old", text_or_null(change.old_value)},
                                   {"new", text_or_null(change.value)},
                                   {"reason", change.reason}});
  }
  for (const PortStatus& port : node.ports) {
    document["ports"].push_back({{"device", port.device},
                                 {"port", port.number},
                                 {"state", name_of(port.state)},
                                 {"link_layer", name_of(port.link_layer)},
                                 {"fabric", name_of(port.fabric)},
                                 {"rate_gbps", port.rate_gbps},
                                 {"usable", contains(node.usable, port.label())}});
    if (port.rail) document["ports"].back()["rail"] = *port.rail;
    if (port.network.empty()) continue;
    document["ports"].back().update({{"network", port.network}, {"role", name_of(port.role)}, {"why", port.why}});
  }
  return document;
}

void add_figures(const MeasuredPort& measured, Document& ports) {
  const PortDetail& detail = measured.detail;
  const auto figure = [](double value) { return value > 0 ? Document(value) : Document{}; };
  const auto known = [](const std::string& text) { return text.empty() ? Document{} : Document(text); };
  for (Document& port : ports) {
    if (port["device"].get<std::string>() + ":" + port["port"].dump() != detail.label) continue;
    port.update({{"gbps", figure(measured.gbps)},
                 {"loopback_gbps", figure(measured.loopback_gbps)},
                 {"latency_us", figure(measured.latency_us)},
                 {"model", known(detail.model)},
                 {"guid", known(detail.guid)},
                 {"serial", known(detail.serial)},
                 {"firmware", known(detail.firmware)},
                 {"pcie", detail.pcie_width > 0 ? Document{{"speed_gts", detail.pcie_gts}, {"width", detail.pcie_width}}
                                                : Document{}},
                 {"counters", detail.counters},
                 {"switch_port", known(detail.far_end.switch_port())},
                 {"switch_guid", known(detail.far_end.guid)}});
  }
}

Document verdict_document(const Verdict& verdict, const Hosts& hosts) {
  Document document{{"schema", 1},
                    {"verdict", name_of(verdict.outcome)},
                    {"fabric", verdict.choice ? Document(name_of(verdict.choice->fabric)) : Document{}},
                    {"coverage", verdict.coverage},
                    {"nodes", Document::array()},
                    {"findings", Document::array()}};
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const Settlement* node = value_of(verdict.nodes, static_cast<int>(rank));
    document["nodes"].push_back(node_document(hosts[rank], node == nullptr ? Settlement{} : *node));
  }
  for (const MeasuredPort& port : verdict.measured) {
    if (port.rank >= 0 && port.rank < std::ssize(hosts)) add_figures(port, document["nodes"][port.rank]["ports"]);
  }
  for (const auto& [finding, ranks] : verdict.findings) {
    for (const std::string& host : hosts_of(hosts, ranks)) {
      document["findings"].push_back({{"code", finding.code},
                                      {"severity", name_of(finding.severity)},
                                      {"node", host},
                                      {"port", finding.port},
                                      {"message", finding.message},
                                      {"observed", finding.observed},
                                      {"expected", finding.expected},
                                      {"remedy", finding.remedy}});
    }
  }
  return document;
}

}  // namespace

std::string verdict_json(const Verdict& verdict, const Hosts& hosts) {
  return document_text(verdict_document(verdict, hosts));
}

std::string result_json(const StoredResult& result, const Hosts& hosts, std::string_view source,
                        const std::optional<RecordedAnswer>& answer) {
  Document document = verdict_document(result.verdict, hosts);
  document["source"] = source;
  document["job"] = result.job;
  document["time"] = result.time;
  document["seconds"] = result.seconds;
  document["actions"] = result.verdict.actions;
  if (answer) document["answer"] = {{"fabric_fault", answer->is_fabric_fault}, {"text", answer->text}};
  document["events"] = Document::array();
  for (const CounterEvent& event : result.events) {
    document["events"].push_back({{"port", event.port}, {"counter", event.counter}, {"increase", event.increase}});
  }
  return document_text(document);
}

std::string explanation_json(const Verdict& verdict, const Hosts& hosts, const Explanation& explanation) {
  Document document = verdict_document(verdict, hosts);
  document["seen"] = explanation.evidence;
  document["causes"] = Document::array();
  for (const LikelyCause& cause : explanation.causes)
    document["causes"].push_back({{"code", cause.code}, {"cause", cause.words}, {"command", cause.command}});
  document["first_to_fail"] = explanation.first_to_fail;
  document["cannot_show"] = explanation.cannot_show;
  document["next"] = explanation.next_step;
  return document_text(document);
}

std::string test_json(const TestResults& results, std::int64_t time) {
  Document document = verdict_document(results.verdict, results.hosts);
  document["time"] = time;
  for (std::size_t index = 0; index < results.hosts.size(); ++index)
    document["nodes"][index]["verdict"] = name_of(results.outcomes[index]);
  document["exclude"] = fold_hosts(nodes_to_avoid(results));
  return document_text(document);
}

std::string notice_json(const Notice& notice, Mode mode, std::optional<std::uint32_t> job, std::int64_t time) {
  const bool is_switch = notice.kind == NoticeKind::suspect_switch;
  const Document document{{"schema", 1},
                          {"event", name_of(notice.kind)},
                          {"time", time},
                          {"mode", name_of(mode)},
                          {"nodes", notice.nodes},
                          {"port", is_switch ? "" : notice.part},
                          {"switch", is_switch ? notice.part : ""},
                          {"code", notice.code},
                          {"message", notice.message},
                          {"job", job ? Document(*job) : Document{}}};
  return document.dump(-1, ' ', true, Document::error_handler_t::replace);
}

}  // namespace fabric_check
