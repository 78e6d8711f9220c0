#include "core/node/job_providers.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/base/system/own_environment.hpp"
#include "core/base/text.hpp"
#include "core/probe/ofi/provider_trial.hpp"
#include "core/stacks/correct.hpp"
#include "core/stacks/provider_filter.hpp"

namespace fabric_check {
namespace {

// The inspection ends this much before the deadline, to have time to end a stuck trial and report.
constexpr auto inspection_margin = std::chrono::milliseconds{250};
// The inspection answers with this letter and a message, or with one line for each provider. A line has an
// EndpointState, the name, a tab and the failure.
constexpr char inspection_error = 'E';

// Intel's libfabric reads I_MPI_OFI_PROVIDER in the same way as FI_PROVIDER.
constexpr std::array provider_variables{"FI_PROVIDER", "I_MPI_OFI_PROVIDER"};

// The providers that the job's variables allow.
class JobChoice {
 public:
  explicit JobChoice(const Environment& job) {
    for (const char* name : provider_variables) {
      const auto found = job.find(name);
      filters_.push_back(found == job.end() ? ProviderFilter{} : parse_provider_filter(found->second));
    }
  }

  // A lower rank is tried sooner. If the two variables disagree, FI_PROVIDER is the one that will be kept.
  [[nodiscard]] int rank(const std::string& provider) const {
    return (filters_[0].admits(provider) ? 0 : 2) + (filters_[1].admits(provider) ? 0 : 1);
  }

  [[nodiscard]] std::vector<std::string> named() const {
    std::vector<std::string> names = filters_[0].named();
    for (std::string& name : filters_[1].named()) names.push_back(std::move(name));
    return names;
  }

 private:
  std::vector<ProviderFilter> filters_;
};

void adopt_library_variables(const Environment& job) {
  const auto steers_library = [](std::string_view name) {
    constexpr std::array prefixes{"FI_", "PSM2_", "PSM3_", "HFI_", "UCX_", "I_MPI_", "IBV_", "RDMAV_", "MLX5_"};
    return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return name.starts_with(prefix); });
  };
  std::vector<std::string> inherited;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (steers_library(*entry)) inherited.emplace_back(*entry, std::strcspn(*entry, "="));
  }
  for (const std::string& name : inherited) unset_own_variable(name);
  for (const auto& [name, value] : job) {
    if (steers_library(name) && !contains(provider_variables, name)) set_own_variable(name, value);
  }
}

// The job's own choices first. MPI takes reliability over datagrams (ofi_rxd) only as a last resort.
std::vector<std::string> order_of_trials(const std::string& listing, const JobChoice& choice) {
  const std::vector<std::string_view> names = split(listing, ',');
  std::vector<std::string> order{names.begin(), names.end()};
  const auto key = [&](const std::string& name) {
    return std::pair{choice.rank(core_provider(name)), name.ends_with(";ofi_rxd")};
  };
  std::stable_sort(order.begin(), order.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
  return order;
}

std::string run_inspection(const std::string& library, const Environment& job, Time deadline) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  adopt_library_variables(job);
  prepare_for_libfabric();
  const auto api = load_libfabric(library);
  if (!api) return inspection_error + api.error();
  const auto listing = ask_child([&] { return join(list_providers(*api), ","); }, deadline);
  if (!listing) return inspection_error + ("the process that listed libfabric's providers " + listing.error());

  const JobChoice choice{job};
  std::vector<std::string> seen;
  std::optional<std::string> settled_on;
  bool any_broken = false;
  std::string lines;
  for (const std::string& layered : order_of_trials(*listing, choice)) {
    const std::string name = printable(core_provider(layered), 64);
    if (name.empty() || contains(seen, name)) continue;
    seen.push_back(name);
    // MPICH ranks by features, and so takes sockets although tcp comes first.
    const bool outranks = name == "sockets" && choice.rank(name) == 0 && is_socket_provider(settled_on.value_or(""));
    TrialResult result;
    if ((!settled_on || outranks) && !is_node_local_provider(name) && Clock::now() < deadline) {
      result = try_provider(*api, name, deadline);
      any_broken = any_broken || result.state == EndpointState::broken;
      // Another provider matters only once the job is known to need one.
      if (result.state == EndpointState::works || !any_broken) settled_on = name;
    }
    lines.append(1, static_cast<char>(result.state)).append(name + '\t' + printable(result.failure, 200) + '\n');
  }
  return lines;
}

Result<Providers> inspect_providers(const std::string& library, const Environment& job, Time deadline) {
  const auto answer = ask_child([&] { return run_inspection(library, job, deadline - inspection_margin); }, deadline);
  if (!answer) return tl::unexpected("the process that loaded " + printable(library, 200) + " " + answer.error());
  if (answer->starts_with(inspection_error)) return tl::unexpected(printable(answer->substr(1)));
  Providers providers;
  for (const std::string_view line : split(*answer, '\n')) {
    const auto state = static_cast<EndpointState>(line.front());
    const std::size_t tab = line.find('\t');
    const std::string name{line.substr(1, tab - 1)};
    if (state == EndpointState::broken) {
      providers.broken.push_back({name, std::string{line.substr(tab + 1)}});
    } else {
      (state == EndpointState::works ? providers.working : providers.untested).push_back(name);
    }
  }
  return providers;
}

bool is_reported(const Providers& providers, const std::string& name) {
  return contains(providers.working, name) || contains(providers.untested, name) ||
         std::any_of(providers.broken.begin(), providers.broken.end(), [&](const auto& b) { return b.name == name; });
}

// A forked child cannot take on the job's LD_LIBRARY_PATH, which a provider's plugin may need in order to load.
bool may_load_only_in_job(const Environment& job, const std::string& provider) {
  const auto library_path = job.find("LD_LIBRARY_PATH");
  const auto plugin_path = job.find("FI_PROVIDER_PATH");
  const char* own = std::getenv("LD_LIBRARY_PATH");
  if (library_path == job.end() || plugin_path == job.end() || (own != nullptr && library_path->second == own)) {
    return false;
  }
  for (const std::string_view directory : split(plugin_path->second, ':')) {
    for (const std::string& file : list_directory(std::string{directory})) {
      if (file.starts_with("lib" + provider + "-")) return true;
    }
  }
  return false;
}

}  // namespace

Result<Providers> probe_providers(const std::string& library, const Environment& job, Time deadline) {
  const std::vector<std::string> named = JobChoice{job}.named();
  const auto faults_in = [&](const Providers& providers) {
    const auto missing = [&](const std::string& name) { return !is_reported(providers, name); };
    return providers.broken.size() + static_cast<std::size_t>(std::count_if(named.begin(), named.end(), missing));
  };
  auto providers = inspect_providers(library, job, deadline);
  if (!providers) return providers;

  // A wrong device variable also stops a provider. In that case the variable must be corrected, not the provider.
  Environment plain = job;
  std::erase_if(plain, [](const auto& variable) {
    const std::string& name = variable.first;
    const bool for_provider = name.starts_with("FI_") || name.starts_with("PSM3_") || name.starts_with("UCX_");
    return for_provider && name != "FI_PROVIDER" && is_transport_variable(name);
  });
  if (faults_in(*providers) > 0 && plain.size() < job.size()) {
    auto second = inspect_providers(library, plain, deadline);
    if (second && faults_in(*second) < faults_in(*providers)) providers = std::move(second);
  }
  for (const std::string& name : named) {
    if (!is_reported(*providers, name) && may_load_only_in_job(job, name)) providers->untested.push_back(name);
  }
  return providers;
}

}  // namespace fabric_check
