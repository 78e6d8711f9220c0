#include "spank/step/step_records.hpp"

#include <unistd.h>

#include "core/base/system/background.hpp"
#include "core/base/text.hpp"
#include "core/node/local_machine.hpp"
#include "core/observe/sysfs/inventory_reader.hpp"
#include "core/observe/sysfs/watching.hpp"
#include "core/step/step_orders.hpp"
#include "core/store/watch_file.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds watch_patience{1};

}  // namespace

void leave_step_records(const StepRequest& request, const PlacedResult& placed, const Inventory* inventory) {
  const Settlement* own = placed.own();
  if (!placed.verdict().verified() || !placed.verdict().choice || own == nullptr) return;
  std::ignore = replace_file(request.result_file(), brief_result(placed.result), 0600);
  if (own->usable.empty() || access(watch_path(request.job).c_str(), F_OK) == 0) return;
  const auto known = inventory == nullptr ? std::nullopt : std::optional{*inventory};
  finish_by(Clock::now() + watch_patience, [known, fabric = placed.verdict().choice->fabric, ports = own->usable,
                                            path = request.watch_file()] {
    return write_watch_file(
        path,
        read_watch("", known ? *known : read_inventory("", {}, nullptr, Partitions::up_to_own).value_or(Inventory{}),
                   fabric, ports, seconds_since_epoch()));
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
