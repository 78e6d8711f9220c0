#include "core/stacks/correct.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

// A site's nccl.conf is there for every job, and so is no sign.
bool steers_nccl(const Environment& job) {
  return std::ranges::any_of(job, [](const auto& variable) {
    return variable.first.starts_with("NCCL_") && is_transport_variable(variable.first);
  });
}

}  // namespace

Corrections correct_transport(const Inventory& inventory, const Selection& selection, const Environment& job,
                              const LibrarySettings& files) {
  Correction correction{inventory, selection, job, files};
  // With no port to offer, every value would be as bad as the one that it replaced.
  if (!correction.on_tcp() && correction.good_ports().empty()) return {};
  const bool leaves_rdma_alone = !selection.tidies && correction.against_rdma().value_or("").routine;
  if (leaves_rdma_alone && !selection.interface_corrected) return {};
  correct_nccl(correction);
  const bool runs_on_nccl = steers_nccl(job) && !correction.on_tcp() && correction.advice.empty();
  correct_nvshmem(correction);
  const std::vector<Finding> on_gpu_libraries = correction.advice;
  correct_ucx(correction);
  correct_open_mpi(correction);
  choose_provider(correction);  // Before libfabric's device rules, which depend on the provider.
  correct_libfabric(correction);
  correct_omni_path(correction);
  correct_mvapich2(correction);
  correct_mvapich(correction);
  correct_intel_mpi(correction);
  correct_enroot(correction);
  // Beside NCCL on the fabric, MPI only starts the ranks, and vendors keep it on TCP on purpose.
  if (runs_on_nccl) correction.advice = on_gpu_libraries;
  if (variable_in(job, "FABRIC_CHECK_SLOW_PATH") == "ok")
    std::erase_if(correction.advice, [](const Finding& finding) { return checks::slow_path.made(finding); });
  warn_of_other_variables(correction);
  std::vector<Change> changes = correction.changes();
  if (!selection.tidies) std::erase_if(changes, [](const Change& change) { return change.tidying; });
  return {changes, correction.advice, correction.reasoning, correction.paths};
}

bool may_matter(const LibrarySettings& files) {
  const auto steers = [](const auto& entry) {
    return is_transport_variable(entry.first) && !only_rules_out_components(entry.first, entry.second.value);
  };
  return !files.unknown.empty() || std::any_of(files.values.begin(), files.values.end(), steers);
}

bool names_partition(const Environment& job, const LibrarySettings& files) {
  const auto names_one = [](const auto& setting) { return setting.first.ends_with("_PKEY"); };
  return std::ranges::any_of(job, names_one) || std::ranges::any_of(files.values, names_one);
}

std::vector<Change> nearest_port_variables(const Inventory& inventory, const Selection& selection,
                                           const std::string& port_label) {
  if (!contains(selection.usable, port_label)) return {};
  constexpr std::array one_hca{
      "MV2_IBA_HCA",          "MV2_DEFAULT_PORT", "I_MPI_DAPL_PROVIDER", "I_MPI_OFA_ADAPTER_NAME", "FI_VERBS_IFACE",
      "FI_VERBS_DEVICE_NAME", "PSM3_NIC"};
  const Selection one_port{.fabric = selection.fabric, .export_when = ExportWhen::always, .usable = {port_label}};
  std::vector<Change> changes = correct_transport(inventory, one_port, {}).changes;
  std::erase_if(changes, [&](const Change& change) { return !contains(one_hca, change.name); });
  for (Change& change : changes) change.reason = "the port nearest to the task";
  return changes;
}

}  // namespace fabric_check
