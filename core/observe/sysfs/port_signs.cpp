#include "core/observe/sysfs/port_signs.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <limits>

#include "core/base/system/files.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_sign_bytes = 128;

// Those of mlx5, bnxt_re, EFA, ionic and Soft-RoCE.
constexpr std::array timeout_counters{"local_ack_timeout_err", "to_retransmits", "retrans_timeout_events",
                                      "tx_rdma_ack_timeout", "completer_retry_err"};
constexpr std::array give_up_counters{"req_transport_retries_exceeded", "max_retry_exceeded",
                                      "unresponsive_remote_events", "req_tx_retry_excd_err", "retry_exceeded_err"};

std::vector<const char*> counters_in(const std::string& folder, const auto& names) {
  std::vector<const char*> found;
  for (const char* name : names) {
    if (access((folder + "/hw_counters/" + name).c_str(), R_OK) == 0) found.push_back(name);
  }
  return found;
}

// The two generations have the state in different files. The driver writes "error" when it could not ask the card.
std::optional<bool> is_slingshot_up(const std::string& port) {
  for (const char* file : {"/0/link/state", "/link"}) {
    const std::string state = lower_case(trim(read_file(port + file, max_sign_bytes).value_or("")));
    if (!state.empty() && state != "error") return state == "up";
  }
  return std::nullopt;
}

std::uint64_t sum_of_counters(const std::string& folder, const std::vector<const char*>& names) {
  std::uint64_t sum = 0;
  for (const char* name : names) {
    const std::string text = read_file(folder + "/hw_counters/" + name, max_sign_bytes).value_or("");
    const std::uint64_t count = parse_integer<std::uint64_t>(trim(text)).value_or(0);
    // A device that has fallen off the bus reads as all ones.
    if (count != std::numeric_limits<std::uint64_t>::max()) sum += count;
  }
  return sum;
}

}  // namespace

SignFiles::SignFiles(std::string root, WatchedPort port)
    : root_(std::move(root)),
      port_(std::move(port)),
      timeouts_(counters_in(folder_of(port_.device), timeout_counters)),
      give_ups_(counters_in(folder_of(port_.device), give_up_counters)) {}

std::string SignFiles::folder_of(const std::string& device) const {
  return root_ + "/sys/class/infiniband/" + device + "/ports/" + std::to_string(port_.number);
}

PortSigns SignFiles::read() const {
  if (traits_of(port_.fabric).probed_by == ProbedBy::libfabric)
    return {is_slingshot_up(root_ + "/sys/class/cxi/" + port_.device + "/device/port")};

  std::string folder = folder_of(port_.device);
  Result<std::string> state = read_file(folder + "/state", max_sign_bytes);
  if (!state && errno == ENOENT) {
    // A device that is merely renamed keeps its file, and its jobs.
    const std::string file = port_.device_file.substr(port_.device_file.rfind('/') + 1);
    const Result<std::string> name =
        read_file(root_ + "/sys/class/infiniband_verbs/" + file + "/ibdev", max_sign_bytes);
    if (!name) return {errno == ENOENT ? std::optional{false} : std::nullopt};
    folder = folder_of(std::string{trim(*name)});
    state = read_file(folder + "/state", max_sign_bytes);
  }
  if (!state || state->empty()) return {};
  return {state->find("ACTIVE") != std::string::npos, sum_of_counters(folder, timeouts_),
          sum_of_counters(folder, give_ups_)};
}

}  // namespace fabric_check
