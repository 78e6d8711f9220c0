#include <unistd.h>

#include "core/base/codec.hpp"
#include "core/base/text.hpp"
#include "core/duties/recording.hpp"
#include "core/observe/sysfs/counters.hpp"
#include "core/policy/ledger/records.hpp"
#include "core/report/tickets/ticket_output.hpp"
#include "spank/admin/inquiry.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/lone_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/hook.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

Ticket own_ticket(const std::string& config_path) {
  const Hook hook = make_hook(config_path, "ticket", std::nullopt);
  const LoneResult result = check_alone(live_context(hook.config, hook.node), hook.node, hook.deadline);
  const Duty duty = hook.duty();
  const auto neighbours = ask_neighbours(duty, result, {});
  const std::int64_t now = seconds_since_epoch();
  const auto as_of_now = [&](History history) {
    if (result.has_read_node()) history = with_ports(std::move(history), result.inventory.ports, now);
    return with_neighbours(std::move(history), neighbours);
  };
  TicketFacts facts{result.verdict,
                    {},
                    read_counters("", result.inventory.ports, now),
                    getuid() == 0 ? duty.own->update_history(as_of_now) : as_of_now(duty.own->history())};
  for (const Port& port : result.inventory.ports) {
    const PortFacts* known = port_named(result.profile, port.label());
    if (known != nullptr && is_internal(known->use)) continue;
    const auto answer = neighbours.find(port.label());
    const bool answered = answer != neighbours.end() && !answer->second.guid.empty();
    facts.ports.push_back(
        {port, read_card_identity("", port), answered ? std::optional{answer->second} : std::nullopt});
  }
  return make_ticket(facts);
}

std::vector<NodeTicket> tickets_from_afar(const Arguments& arguments) {
  require_root("ticket", "Slurm lets nobody else reach a node outside a job");
  const ClusterView cluster = load_cluster(begin_session(arguments, BadSettings::pass_over));
  std::vector<NodeTicket> nodes;
  Hosts others;
  for (const std::string& name : named_nodes(arguments, cluster)) {
    NodeTicket& node = nodes.emplace_back(NodeTicket{name, *cluster.find(name)});
    if (name == own_node_name()) {
      node.ticket = own_ticket(arguments.config);
    } else {
      others.push_back(name);
    }
  }
  const NodeAnswers answers = ask_nodes(cluster.pool(), others, "internal-ticket", {arguments.config});
  for (NodeTicket& node : nodes) {
    const auto answer = answers.find(node.name);
    if (answer == answers.end()) continue;
    node.ticket = answer->second.as<Ticket>(Ticket::version).map_error([&](const std::string& error) {
      return "no ticket from " + node.name + ": " + error;
    });
  }
  return nodes;
}

// It needs neither root nor the controller.
NodeTicket ticket_of_this_node(const Arguments& arguments) {
  const Result<PoolNode> node = open_slurm_or_explain().and_then([] { return load_node(own_node_name()); });
  if (!node) complain("without its state in Slurm: " + node.error());
  return {own_node_name(), node ? std::optional{*node} : std::nullopt, own_ticket(arguments.config)};
}

}  // namespace

Exit run_ticket(const Arguments& arguments) {
  std::vector<NodeTicket> nodes = arguments.operands == Hosts{own_node_name()}
                                      ? std::vector{ticket_of_this_node(arguments)}
                                      : tickets_from_afar(arguments);
  for (NodeTicket& node : nodes) {
    if (node.ticket && node.in_slurm) node.ticket = with_drain_for(node.in_slurm->our_port(), *node.ticket);
  }
  const std::int64_t now = seconds_since_epoch();
  print_lines(arguments.json ? Lines{tickets_json(nodes, now)} : ticket_lines(nodes, now));
  std::fflush(stdout);
  Exit status = Exit::usable;
  for (const NodeTicket& node : nodes) {
    if (node.ticket) continue;
    complain(node.ticket.error() + "; run 'fabric-check ticket " + node.name + "' on the node for its ports");
    status = Exit::unknown;
  }
  return status;
}

// HOSTS CONFIG
Exit run_ticket_task(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2) throw std::runtime_error("internal-ticket is for 'fabric-check ticket' to run");
  give_answer(arguments[0], encode_versioned(own_ticket(arguments[1]), Ticket::version));
  return Exit::usable;
}

}  // namespace fabric_check
