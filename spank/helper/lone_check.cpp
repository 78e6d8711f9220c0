#include "spank/helper/lone_check.hpp"

#include <pwd.h>

#include "core/base/text.hpp"
#include "core/decide/decision.hpp"
#include "core/duties/time_shares.hpp"
#include "core/model/memlock.hpp"
#include "core/node/offline.hpp"
#include "core/observe/libraries/libraries.hpp"
#include "core/observe/libraries/settings_files.hpp"
#include "core/observe/sysfs/counters.hpp"
#include "core/stacks/correct.hpp"
#include "core/store/config_file.hpp"
#include "spank/helper/access.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

// Nothing if it is whoever runs this.
std::optional<User> other_user(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto number = parse_integer<uid_t>(name);
  const passwd* account = number ? getpwuid(*number) : getpwnam(name.c_str());
  if (account == nullptr) throw std::runtime_error("there is no user '" + name + "'");
  if (account->pw_uid == getuid()) return std::nullopt;
  if (getuid() != 0) throw std::runtime_error("only root can check as another user");
  return User{account->pw_uid, account->pw_gid};
}

NodeContext captured_context(const Arguments& arguments, const std::string& node) {
  const Result<Config> config = arguments.config.empty() ? load_config(arguments.root + default_config_path, node,
                                                                       IfMissing::use_defaults, Ownership::ignore)
                                                         : site_config(arguments.config, node);
  return {
      .read_inventory = [root = arguments.root](Partitions wanted) { return read_inventory_or_throw(root, wanted); },
      .opens_devices = false,
      .config = or_throw(config)};
}

}  // namespace

LoneResult check_alone(const NodeContext& context, const std::string& node, Time deadline) {
  const auto result = finish_by(deadline, [context, node] {
    const Job job{.hosts = {node}, .options = context.options, .policy = context.config.policy};
    std::list<LocalMachine> machines;
    NodeContext own = context;
    own.alone = true;
    const LocalMachine& machine = machines.emplace_back(std::move(own));
    const Verdict verdict = check_offline(job, machines);
    return LoneResult{{job.hosts, verdict, machine.profile(), machine.inventory()}, machine.reasoning()};
  });
  if (result) return *result;
  return {{{node}, undecided(incomplete_check("reading or opening a device did not finish in time"), RankSet::of(0))}};
}

LoneResult check_named_machine(const Arguments& arguments, Scrutiny scrutiny) {
  const std::string node = arguments.name.empty() ? own_node_name() : arguments.name;
  const bool live = arguments.root.empty();
  if (!live && !arguments.user.empty())
    throw std::runtime_error("--root opens no device, so --user has no meaning with it");
  NodeContext context =
      live ? live_context(or_throw(site_config(arguments.config, node)), node) : captured_context(arguments, node);
  const Time deadline = Clock::now() + context.config.timeout;
  context.environment = own_environment();
  context.options = arguments.options;
  if (scrutiny == Scrutiny::thorough) {
    context.read_gpus = gpu_reader(arguments.root);
    context.read_counters = [root = arguments.root](const std::vector<Port>& ports) {
      return read_counters(root, ports, seconds_since_epoch());
    };
  }
  // Root does not read another user's files.
  if (arguments.user.empty() || !other_user(arguments.user))
    context.library_files = read_library_settings(context.environment, arguments.root);
  if (!live) return check_alone(context, node, deadline);

  const std::optional<User> user = other_user(arguments.user);
  // No limit binds root.
  if (user || getuid() != 0) context.memlock = take_memlock();
  if (user) {
    // That user's jobs get slurmd's limit, and not that of root's shell.
    if (const auto limit = read_slurm_conf().map(slurmd_memlock).value_or(std::nullopt)) {
      context.memlock = memlock_for_task(*limit, *limit, "");
    }
    context.access_of_user = [user, config = context.config, deadline](const std::vector<Port>& ports) {
      return access_errors(ports, user, config, deadline);
    };
  } else {
    context.providers = check_providers(job_libfabric(context.environment, ""), context.environment,
                                        Clock::now() + providers_share.of(context.config.timeout));
  }
  return check_alone(context, node, deadline);
}

}  // namespace fabric_check
