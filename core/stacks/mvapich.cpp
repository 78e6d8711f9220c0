// MVAPICH 3 and 4. Their ch4 builds follow UCX and libfabric, and version 3's ch3 build also reads the MV2_ names.
#include "core/stacks/frame/addressing.hpp"
#include "core/stacks/frame/paths.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {

void correct_mvapich(Correction& job) {
  if (!job.on_verbs()) return;
  PortList ports = job.good_ports();
  const bool wants_roce = job.get("MVP_USE_ROCE") == "1" && any_port(job.active_ports(), [&](const Port& port) {
                            return port.fabric == Fabric::roce && job.works(&port) && !job.is_management(port);
                          });
  if (job.get("MVP_IBA_HCA") || job.get("MVP_DEFAULT_PORT") || wants_roce) {
    ports = correct_rails(job, {"MVAPICH 3", "MVP_IBA_HCA", "MVP_DEFAULT_PORT", "MVP_NUM_HCAS", "MVP_NUM_PORTS"},
                          wants_roce ? std::optional{Fabric::roce} : std::nullopt);
  }
  correct_gid_index(job, {.name = "MVP_DEFAULT_GID_INDEX", .automatic = "0", .only_if_set = true}, ports);
  correct_pkey(job, {.name = "MVP_DEFAULT_PKEY", .only_if_set = true}, ports);
  correct_path(job, mvapich_path, ports);
  // Version 4 brings a copy of the verbs provider, which FI_VERBS_ names do not reach.
  correct_verbs_provider(job, {"mverbs", "FI_MVERBS_IFACE", "FI_MVERBS_DEVICE_NAME"});
}

}  // namespace fabric_check
