// NVIDIA's GPUs cannot do RDMA directly.
#include <algorithm>

#include "core/checks/check.hpp"

namespace fabric_check {
namespace {

// Only a note, because the job may not use the GPUs, and many GPU models have no GPUDirect RDMA at all.
void judge_gpus(const Host& host, Report& report) {
  const bool needs_module = std::any_of(host.used_ports.begin(), host.used_ports.end(), [](const Port* port) {
    return traits_of(port->fabric).carries_gpu_verbs && port->driver != "rxe";
  });
  if (!host.inventory.gpus_lack_direct_rdma || !needs_module) return;
  report.add({.severity = Severity::note,
              .message = "GPUDirect RDMA is not available, so GPU traffic is copied through host memory",
              .observed = "neither nvidia_peermem nor DMA-BUF support",
              .expected = "one of them",
              .remedy = "run modprobe nvidia_peermem, or use NVIDIA's open modules on Linux 5.12 or later"});
}

}  // namespace

constinit const Check checks::gpudirect_missing{
    .code = "gpudirect-missing", .raises = Raises::notes, .on_host = judge_gpus};

}  // namespace fabric_check
