#include "spank/hooks/applied_result.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/observe/sysfs/baseline_reader.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/launchers.hpp"
#include "core/step/step_orders.hpp"
#include "core/store/baseline_file.hpp"
#include "spank/pending_check.hpp"
#include "spank/run_directory.hpp"

namespace fabric_check {
namespace {

std::vector<Directive> shortcut_orders(const PlacedResult& placed, const Inventory& inventory) {
  std::vector<Directive> orders = environment_orders({}, placed);
  for (const char* name : {exported_variable, result_variable, relay_variable})
    orders.push_back({Order::unless_set, name});
  for (const std::string_view name : transport_variables()) orders.push_back({Order::unless_set, std::string{name}});
  if (placed.own()->usable.empty()) return orders;
  orders.push_back({Order::unless_memlock_limited});
  for (const Port& port : inventory.ports) {
    if (contains(placed.own()->usable, port.label())) orders.push_back({Order::unless_denied, port.device_file});
  }
  for (const Directive& order : locality_orders({}, inventory, placed)) orders.push_back(order);
  return orders;
}

}  // namespace

Result<> store_applied_result(const StoredResult& result, const std::string& node, const Inventory& inventory) {
  if (auto written = write_result(applied_results, result); !written) {
    for (const std::string& path : lost_result_paths(result.job)) {
      const Fd note{open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644)};
      if (note && ftruncate(note.get(), result.verdict.lets_job_run() ? 0 : 1) == 0) break;
    }
    return written;
  }
  if (!result.verdict.lets_job_run()) return replace_file(refused_path(result.job), "", 0644);
  const auto placed = PlacedResult::from(result, result.job, node);
  if (result.verdict.outcome != Outcome::ok || !placed || placed->own() == nullptr) return {};
  return replace_file(shortcut_path(result.job), encode_directives(shortcut_orders(*placed, inventory)), 0644);
}

Result<> store_baseline(const StoredResult& result, const std::string& node, const Inventory& inventory) {
  const auto placed = PlacedResult::from(result, result.job, node);
  const Settlement* own = placed ? placed->own() : nullptr;
  if (own == nullptr || own->usable.empty() || !result.verdict.choice) return {};
  const Baseline baseline = read_baseline("", inventory, result.verdict.choice->fabric, own->usable, result.time);
  return replace_file(shared_path(result.job), "", 0644).and_then([&] {
    return write_baseline_file(baseline_path(result.job), baseline);
  });
}

void remove_applied_result(std::uint32_t job) {
  unlink(shortcut_path(job).c_str());
  unlink(addresses_path(job).c_str());
  unlink(baseline_path(job).c_str());
  unlink(shared_path(job).c_str());
  unlink(unapplied_path(job).c_str());
  unlink(refused_path(job).c_str());
  end_pending_check(job);
  for (const std::string& path : lost_result_paths(job)) unlink(path.c_str());
  remove_job_directory(job);
  remove_hiding_files(job);
  remove_result(applied_results, job);
}

}  // namespace fabric_check
