#include "spank/step/step_records.hpp"

#include <unistd.h>

#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/decide/site_policy.hpp"
#include "core/node/local_machine.hpp"
#include "core/observe/sysfs/baseline_reader.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/step/step_orders.hpp"
#include "core/store/baseline_file.hpp"
#include "spank/helper/watch_orders.hpp"
#include "spank/slurm/addresses.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds baseline_patience{1};

void leave_users_watcher(const StepFacts& step, const PlacedResult& placed, const Inventory& inventory) {
  WatchOrders orders = watch_orders_for(placed, inventory, {});
  orders.owner = getuid();
  orders.restarts = variable_in(step.given, restart_variable);
  orders.items = step.request.items.value_or("");
  orders.config_path = step.request.config;
  orders.addresses = variable_in(step.given, aliases_variable);
  for (const auto& [finding, ranks] : placed.verdict().findings) {
    for (const int rank :
         is_lost_rail(finding) && finding.severity != Severity::note ? ranks.list() : std::vector<int>{})
      orders.lost_before.push_back({rank, finding.port});
  }
  if (!orders.ports.empty()) std::ignore = start_watcher(orders, variable_in(step.given, "SLURM_JOB_PARTITION"));
}

}  // namespace

void leave_step_records(const StepFacts& step, const PlacedResult& placed, const Inventory* inventory) {
  const StepRequest& request = step.request;
  const Settlement* own = placed.own();
  if (!placed.verdict().verified() || !placed.verdict().choice || own == nullptr) return;
  std::ignore = replace_file(request.result_file(), brief_result(placed.result), 0600);
  const bool lacks_baseline = access(baseline_path(request.job).c_str(), F_OK) != 0;
  const bool lacks_watcher = request.items && access(watched_path(request.job).c_str(), F_OK) != 0;
  if (own->usable.empty() || (!lacks_baseline && !lacks_watcher)) return;

  const auto known = inventory == nullptr ? std::nullopt : std::optional{*inventory};
  finish_by(Clock::now() + baseline_patience, [=, fabric = placed.verdict().choice->fabric, ports = own->usable] {
    const Inventory found =
        known ? *known : read_inventory("", {}, nullptr, Partitions::up_to_own).value_or(Inventory{});
    if (lacks_watcher) leave_users_watcher(step, placed, found);
    return lacks_baseline &&
           write_baseline_file(request.baseline_file(), read_baseline("", found, fabric, ports, seconds_since_epoch()));
  });
}

std::optional<PlacedResult> result_of_own_job(const Environment& job, const std::string& node) {
  const auto number = [&](const char* name) { return parse_integer<std::uint32_t>(variable_in(job, name)); };
  const auto id = number("SLURM_JOB_ID");
  if (!id) return std::nullopt;
  const StepRequest step{.job = *id,
                         .step = number("SLURM_STEP_ID").value_or(0),
                         .rank = static_cast<int>(number("SLURM_NODEID").value_or(0))};
  const std::string of_step =
      number("SLURM_STEP_ID") ? read_file(step.result_file(), max_result_bytes).value_or("") : "";
  for (const Result<StoredResult>& found :
       {decode_result(of_step), decode_result(variable_in(job, result_variable)), read_result(applied_results, *id)}) {
    auto placed = PlacedResult::from(found, *id, node);
    if (placed && placed->verdict().verified() && placed->fits({})) return placed;
  }
  return std::nullopt;
}

}  // namespace fabric_check
