#include "spank/slurm/nodes.hpp"

#include <fmt/format.h>

#include <ctime>
#include <set>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "spank/slurm/library.hpp"

// Exported by every release, and declared by none.
extern "C" char* slurm_conf_get_nodename(const char* host);

namespace fabric_check {
namespace {

constexpr std::uint32_t unpowered_flags = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP;
constexpr std::uint32_t absent_flags = NODE_STATE_NO_RESPOND | unpowered_flags | NODE_STATE_REBOOT_ISSUED;

constexpr std::uint32_t condemned_flags = NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED |
                                          NODE_STATE_POWER_DOWN | NODE_STATE_POWER_DRAIN | NODE_STATE_FAIL;

void free_nodes(node_info_msg_t* nodes) { FABRIC_CHECK_SLURM(slurm_free_node_info_msg)(nodes); }

// The state is a base and flags, which is why no suffix of sinfo's can confuse this.
std::vector<PoolNode> pool_of(node_info_msg_t* loaded) {
  const Owned<node_info_msg_t, free_nodes> nodes{loaded};
  std::vector<PoolNode> pool;
  for (std::uint32_t i = 0; i < nodes->record_count; ++i) {
    const node_info_t& node = nodes->node_array[i];
    const std::uint32_t base = node.node_state & NODE_STATE_BASE;
    if (node.name == nullptr || base == NODE_STATE_FUTURE) continue;
    PoolNode& made = pool.emplace_back(PoolNode{node.name, (node.node_state & NODE_STATE_DRAIN) != 0,
                                                base == NODE_STATE_DOWN || (node.node_state & NODE_STATE_FAIL) != 0});
    made.kind = fmt::format("{} {} {} {}", text_of(node.features), text_of(node.gres), node.cpus, node.real_memory);
    made.gres = text_of(node.gres);
    made.weight = node.weight;
    made.comment = text_of(node.comment);
    made.busy =
        base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED || (node.node_state & NODE_STATE_COMPLETING) != 0;
    made.reserved = (node.node_state & NODE_STATE_RES) != 0;
    made.absent = base == NODE_STATE_UNKNOWN || (node.node_state & absent_flags) != 0;
    made.is_cloud = (node.node_state & (NODE_STATE_CLOUD | NODE_STATE_DYNAMIC_NORM)) != 0;
    made.vacant = (node.node_state & NODE_STATE_CLOUD) != 0 && (node.node_state & unpowered_flags) != 0;
    made.under_maintenance = (node.node_state & NODE_STATE_MAINT) != 0;
    made.condemned = (node.node_state & condemned_flags) != 0;
    // Without accounting, Slurm 24.11 leaves the old reason on a node that is back in service.
    const bool rebooting = (node.node_state & (NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED)) != 0;
    if (!made.drained && !made.down && !rebooting) continue;
    made.reason = text_of(node.reason);
    made.reason_time = node.reason_time;
  }
  return pool;
}

Result<> update_node(std::string& name, const auto& fill) {
  update_node_msg_t update;
  FABRIC_CHECK_SLURM(slurm_init_update_node_msg)(&update);
  update.node_names = name.data();
  fill(update);
  if (FABRIC_CHECK_SLURM(slurm_update_node)(&update) != SLURM_SUCCESS) return slurm_failure("cannot update " + name);
  return {};
}

Result<> set_state(std::string& name, std::uint32_t state, char* reason) {
  return update_node(name, [&](update_node_msg_t& update) {
    update.node_state = state;
    update.reason = reason;
  });
}

}  // namespace

Result<std::vector<PoolNode>> load_pool() {
  node_info_msg_t* nodes = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_node)(0, &nodes, SHOW_ALL) != SLURM_SUCCESS)
    return slurm_failure("cannot list the nodes");
  return pool_of(nodes);
}

Result<PoolNode> load_node(std::string name) {
  node_info_msg_t* nodes = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_node_single)(&nodes, name.data(), SHOW_ALL) != SLURM_SUCCESS) {
    return slurm_failure("cannot look up " + name);
  }
  const std::vector<PoolNode> found = pool_of(nodes);
  if (found.empty()) return tl::unexpected(no_such_node(name));
  return found.front();
}

std::string node_on_host(const std::string& host) {
  const Owned<char, free_slurm_text> name{FABRIC_CHECK_SLURM(slurm_conf_get_nodename)(host.c_str())};
  return text_of(name.get());
}

Result<> drain_node(std::string name, std::string reason) { return set_state(name, NODE_STATE_DRAIN, reason.data()); }

Result<> resume_node(PoolNode node) {
  // A full resume also makes Slurm doubt for a while that the node responds.
  return set_state(node.name, node.down ? NODE_RESUME : NODE_STATE_UNDRAIN, nullptr);
}

bool slurmd_answers() {
  slurmd_status_t* status = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_slurmd_status)(&status) != SLURM_SUCCESS) return false;
  FABRIC_CHECK_SLURM(slurm_free_slurmd_status)(status);
  return true;
}

bool slurmd_runs_several_jobs() {
  slurmd_status_t* status = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_slurmd_status)(&status) != SLURM_SUCCESS) return false;
  // "12, 12.0, 13.0"
  const std::string steps = text_of(status->step_list);
  FABRIC_CHECK_SLURM(slurm_free_slurmd_status)(status);
  std::set<std::string_view> jobs;
  for (const std::string_view step : split(steps, ',')) jobs.insert(trim(step.substr(0, step.find('.'))));
  return jobs.size() > 1;
}

Result<> set_node_weight(std::string name, std::uint32_t weight) {
  return update_node(name, [&](update_node_msg_t& update) { update.weight = weight; });
}

Result<> set_node_comment(std::string name, std::string comment, std::optional<std::uint32_t> weight) {
  return update_node(name, [&](update_node_msg_t& update) {
    update.comment = comment.data();
    if (weight) update.weight = *weight;
  });
}

}  // namespace fabric_check
