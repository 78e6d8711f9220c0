#include "core/report/ticket.hpp"

#include <unistd.h>

#include "core/base/text.hpp"
#include "core/duties/recording.hpp"
#include "core/observe/sysfs/counters.hpp"
#include "core/policy/ledger/records.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/lone_check.hpp"
#include "spank/helper/outside_jobs.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/hooks/hook.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds ticket_patience{60};

Lines own_ticket(const std::string& config_path, const std::string& faulty_ports) {
  const Hook hook = make_hook(config_path, "ticket", std::nullopt);
  const LoneResult result = check_alone(live_context(hook.config, hook.node), hook.node, hook.deadline);
  const Duty duty = hook.duty();
  const auto neighbours = ask_neighbours(duty, result, {});
  const std::int64_t now = seconds_since_epoch();
  const auto as_of_now = [&](History history) {
    if (result.has_read_node()) history = with_ports(std::move(history), result.inventory.ports, now);
    return with_neighbours(std::move(history), neighbours);
  };
  Ticket ticket{result.verdict,
                {},
                read_counters("", result.inventory.ports, now),
                getuid() == 0 ? duty.own->update_history(as_of_now) : as_of_now(duty.own->history()),
                faulty_ports};
  for (const Port& port : result.inventory.ports) {
    const PortFacts* facts = port_named(result.profile, port.label());
    if (facts != nullptr && is_internal(facts->use)) continue;
    const auto answer = neighbours.find(port.label());
    const bool answered = answer != neighbours.end() && !answer->second.guid.empty();
    ticket.ports.push_back(
        {port, read_card_identity("", port), answered ? std::optional{answer->second} : std::nullopt});
  }
  return ticket_lines(ticket);
}

Exit ticket_from_afar(const Arguments& arguments, const PoolNode& node) {
  const std::string by_hand = "; run 'fabric-check ticket " + node.name + "' on the node for its ports";
  if (node.absent) throw Unanswered(node.name + " does not respond, or is powered down" + by_hand);
  if (node.busy && site_has_own_prolog())
    throw Unanswered("a job runs on " + node.name + ", and to reach it would run the site's prolog there" + by_hand);
  const ProgramOutput output =
      run_on_nodes({node.name}, {"internal-ticket", arguments.config, node.our_port()}, Clock::now() + ticket_patience);
  if (!output.ended) throw Unanswered("srun " + output.ended.error() + ": " + printable(output.errors, 300) + by_hand);
  for (std::string_view rest = output.text; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1);
    print_lines({printable(rest.substr(0, end))});
    rest.remove_prefix(end + 1);
  }
  return Exit::usable;
}

}  // namespace

Exit run_ticket(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const bool is_here = name == own_node_name();
  if (!is_here) require_root("ticket", "Slurm lets nobody else reach a node outside a job");
  const Result<PoolNode> node = open_slurm_or_explain().and_then([&] { return load_node(name); });
  if (!node && !is_here && node.error() == no_such_node(name)) throw std::runtime_error(node.error());
  if (!node && !is_here) throw Unanswered(node.error());
  if (!node) complain("without its state in Slurm: " + node.error());
  print_lines(ticket_heading(name, node ? &*node : nullptr, seconds_since_epoch()));
  if (!is_here) return ticket_from_afar(arguments, *node);
  print_lines(own_ticket(arguments.config, node ? node->our_port() : ""));
  return Exit::usable;
}

// CONFIG PORTS
Exit run_ticket_task(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2) throw std::runtime_error("internal-ticket is for 'fabric-check ticket' to run");
  print_lines(own_ticket(arguments[0], arguments[1]));
  return Exit::usable;
}

}  // namespace fabric_check
