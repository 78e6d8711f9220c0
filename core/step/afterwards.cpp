#include "core/step/afterwards.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/checks/job/job.hpp"

namespace fabric_check {
namespace {

// The least traffic that counts, in each direction and after storage traffic is subtracted. Logs and monitoring stay
// far below this rate.
constexpr std::uint64_t much_data_bytes = 32 << 20;
constexpr std::uint64_t least_bytes_per_second = 256 << 10;
constexpr std::uint64_t times_more_than_rdma = 20;

}  // namespace

std::optional<Finding> judge_traffic(const Baseline& start, const Baseline& now, const StepEnd& end) {
  if (variable_in(end.environment, "FABRIC_CHECK_SLOW_PATH") == "ok") return std::nullopt;
  const Traffic& before = start.traffic;
  const Traffic& after = now.traffic;
  if (!before.rdma || !after.rdma || now.active != start.active || after.ip_sent < before.ip_sent ||
      after.ip_received < before.ip_received || after.nfs < before.nfs)
    return std::nullopt;
  const std::uint64_t sent = after.ip_sent - before.ip_sent;
  const std::uint64_t received = after.ip_received - before.ip_received;
  const std::uint64_t storage = after.nfs - before.nfs + (after.has_other_network_storage ? end.file_bytes : 0);
  // Ranks exchange data, while a download or an upload goes one way.
  const std::uint64_t each_way = std::min(sent, received);
  if (storage > each_way / 2) return std::nullopt;
  const auto seconds = static_cast<std::uint64_t>(std::max<std::int64_t>(now.time - start.time, 0));
  if (each_way - storage < std::max(much_data_bytes, least_bytes_per_second * seconds)) return std::nullopt;
  // The port's count and IPoIB's are not read at one instant, so the change may be a little below zero.
  const auto rdma = static_cast<std::int64_t>(*after.rdma - *before.rdma);
  if (std::cmp_greater(std::abs(rdma), (sent + received) / times_more_than_rdma)) return std::nullopt;
  return traffic_over_tcp(sent + received, start.fabric, likely_tcp_setting(end.environment));
}

std::string likely_tcp_setting(const Environment& job) {
  // Each variable, with the words that lead to TCP. A list that begins with ^ leaves its words out.
  constexpr std::array<std::pair<const char*, const char*>, 11> signs{{{"NCCL_IB_DISABLE", "1"},
                                                                       {"NCCL_NET", "socket"},
                                                                       {"UCX_TLS", "tcp"},
                                                                       {"FI_PROVIDER", "tcp sockets"},
                                                                       {"I_MPI_OFI_PROVIDER", "tcp sockets"},
                                                                       {"I_MPI_FABRICS", "tcp"},
                                                                       {"OMPI_MCA_btl", "tcp"},
                                                                       {"OMPI_MCA_pml", "ob1"},
                                                                       {"PSM3_HAL", "sockets"},
                                                                       {"MPIR_CVAR_NEMESIS_NETMOD", "tcp"},
                                                                       {"UCX_NET_DEVICES", ""}}};
  for (const auto& [name, words] : signs) {
    const std::string value = lower_case(variable_in(job, name));
    const auto has = [&](std::string_view word) { return value.find(word) != std::string::npos; };
    const std::vector<std::string_view> listed = split(words, ' ');
    const bool names_no_port = listed.empty() && !value.empty() && !has(":") && value != "all";
    const bool shuns_rdma =
        value.starts_with('^') && (has("ib") || has("rc") || has("ucx") || has("verbs")) && !has("openib");
    if (names_no_port || shuns_rdma || (!value.starts_with('^') && std::any_of(listed.begin(), listed.end(), has)))
      return std::string{name} + "=" + printable(variable_in(job, name), 100);
  }
  return "";
}

}  // namespace fabric_check
