#include "core/probe/providers.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/model/text.hpp"
#include "core/probe/mpi_endpoint.hpp"
#include "core/system/process.hpp"
#include "core/transport/correct.hpp"
#include "core/transport/provider_filter.hpp"

namespace fabric_check {
namespace {

// The child writes lines: one of these or a Trial, then text.
constexpr char line_error = 'E';
constexpr char line_listed = 'L';
constexpr char line_trying = 'T';
constexpr std::size_t max_trial_output = 65536;

struct Survey {
  std::optional<std::vector<std::string>> listed;  // With layers.
  std::map<std::string, TrialResult> tried;        // By core provider.

  [[nodiscard]] bool found(Trial trial) const {
    return std::any_of(tried.begin(), tried.end(), [&](const auto& entry) { return entry.second.trial == trial; });
  }
};

// The providers that the job's variables leave to it.
struct JobChoice {
  std::array<ProviderFilter, 2> filters;

  explicit JobChoice(const Environment& job) {
    if (const auto found = job.find("FI_PROVIDER"); found != job.end())
      filters[0] = parse_provider_filter(found->second);
    if (const auto found = job.find("I_MPI_OFI_PROVIDER"); found != job.end()) {
      filters[1] = parse_provider_filter(found->second);
    }
  }
  // Where the two disagree, FI_PROVIDER is the one that will be kept.
  [[nodiscard]] int rank(const std::string& provider) const {
    return (filters[0].admits(provider) ? 0 : 2) + (filters[1].admits(provider) ? 0 : 1);
  }
  [[nodiscard]] std::vector<std::string> named() const {
    std::vector<std::string> names = filters[0].named();
    for (std::string& name : filters[1].named()) names.push_back(std::move(name));
    return names;
  }
};

// The job's own choices first. MPI takes reliability over datagrams (ofi_rxd) only as a last resort.
std::vector<std::string> order_of_trials(std::vector<std::string> listed, const JobChoice& choice) {
  std::erase_if(listed, [](const std::string& name) { return is_node_local_provider(core_provider(name)); });
  const auto key = [&](const std::string& name) {
    return std::pair{choice.rank(core_provider(name)), name.ends_with(";ofi_rxd")};
  };
  std::stable_sort(listed.begin(), listed.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
  return listed;
}

std::optional<std::string> next_trial(const Survey& survey, const JobChoice& choice) {
  std::optional<std::string> settled_on;
  for (const std::string& name : order_of_trials(*survey.listed, choice)) {
    const std::string core = core_provider(name);
    const auto tried = survey.tried.find(core);
    if (tried == survey.tried.end()) {
      // MPICH ranks by features, and so takes sockets although tcp comes first.
      const bool outranks =
          core == "sockets" && choice.rank(core) == 0 && settled_on && is_socket_provider(*settled_on);
      if (!settled_on || outranks) return name;
    } else if (!settled_on) {
      // Another provider matters only once the job is known to need one.
      const Trial trial = tried->second.trial;
      if (trial == Trial::works || (trial == Trial::untested && !survey.found(Trial::broken))) settled_on = core;
    }
  }
  return std::nullopt;
}

void adopt_library_variables(const Environment& job) {
  const auto steers_library = [](std::string_view name) {
    constexpr std::array prefixes{"FI_", "PSM2_", "PSM3_", "HFI_", "UCX_", "I_MPI_", "IBV_", "RDMAV_", "MLX5_"};
    return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return name.starts_with(prefix); });
  };
  std::vector<std::string> inherited;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (steers_library(*entry)) inherited.emplace_back(*entry, std::strcspn(*entry, "="));
  }
  for (const std::string& name : inherited) unsetenv(name.c_str());
  for (const auto& [name, value] : job) {
    if (steers_library(name) && name != "FI_PROVIDER") setenv(name.c_str(), value.c_str(), 1);
  }
}

std::string run_trials(const std::string& library, const Environment& job, Survey survey) {
  // Providers print, and a crash must leave no core file in the user's directory.
  const Fd parent{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const auto tell = [&](char kind, std::string_view text) {
    write_all(parent.get(), kind + printable(text, 4096) + '\n');
  };

  adopt_library_variables(job);
  const auto api = load_libfabric(library);
  if (!api) {
    tell(line_error, api.error());
    return {};
  }
  survey.listed = list_providers(*api);
  tell(line_listed, join(*survey.listed, ","));
  const JobChoice choice{job};
  while (const auto provider = next_trial(survey, choice)) {
    tell(line_trying, core_provider(*provider));
    const TrialResult result = build_mpi_endpoint(*api, *provider);
    tell(static_cast<char>(result.trial), result.failure);
    survey.tried[core_provider(*provider)] = result;
  }
  return {};
}

// Adds what one child finds. Returns whether it died in a trial, so that another must go on.
Result<bool> extend_survey(Survey& survey, const std::string& library, const Environment& job, Time deadline) {
  auto child = Child::fork([&] { return run_trials(library, job, survey); });
  if (!child) return tl::unexpected(child.error());
  std::string output;
  for (auto piece = child->read_some(deadline); piece && !piece->empty() && output.size() < max_trial_output;
       piece = child->read_some(deadline)) {
    output += *piece;
  }
  const Result<> ended = child->wait(deadline);

  std::optional<std::string> trying;
  for (const std::string_view line : split(output, '\n')) {
    const std::string text{line.substr(1)};
    if (line[0] == line_error) return tl::unexpected(text);
    if (line[0] == line_listed) {
      const std::vector<std::string_view> names = split(text, ',');
      survey.listed.emplace(names.begin(), names.end());
    } else if (line[0] == line_trying) {
      trying = text;
    } else if (trying) {
      survey.tried[*std::exchange(trying, std::nullopt)] = {static_cast<Trial>(line[0]), text};
    }
  }
  const std::string how = ended ? "exited" : ended.error();
  if (!survey.listed) return tl::unexpected("the process that loaded " + printable(library, 200) + " " + how);
  if (!trying || Clock::now() >= deadline) return false;
  // SIGKILL comes from outside: the step's memory limit, or its end.
  const bool killed = how.ends_with(strsignal(SIGKILL));
  survey.tried[*trying] = {killed ? Trial::untested : Trial::broken, "start-up: the process " + how};
  return true;
}

bool is_reported(const Providers& providers, const std::string& name) {
  return contains(providers.working, name) || contains(providers.untested, name) ||
         std::any_of(providers.broken.begin(), providers.broken.end(), [&](const auto& b) { return b.name == name; });
}

Result<Providers> survey_providers(const std::string& library, const Environment& job, Time deadline) {
  Survey survey;
  for (bool more = true; more;) {
    const auto extended = extend_survey(survey, library, job, deadline);
    if (!extended) return tl::unexpected(extended.error());
    more = *extended;
  }
  Providers providers;
  for (const std::string& layered : *survey.listed) {
    const std::string name = core_provider(layered);
    if (name.empty() || is_reported(providers, name)) continue;
    const TrialResult& result = survey.tried[name];
    if (result.trial == Trial::broken) {
      providers.broken.push_back({name, result.failure});
    } else {
      (result.trial == Trial::works ? providers.working : providers.untested).push_back(name);
    }
  }
  return providers;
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
  auto providers = survey_providers(library, job, deadline);
  if (!providers) return providers;

  // A wrong device variable also stops a provider, and then it is the variable that gets corrected.
  Environment plain = job;
  std::erase_if(plain, [](const auto& variable) {
    const std::string& name = variable.first;
    const bool for_provider = name.starts_with("FI_") || name.starts_with("PSM3_") || name.starts_with("UCX_");
    return for_provider && name != "FI_PROVIDER" && is_transport_variable(name);
  });
  if (faults_in(*providers) > 0 && plain.size() < job.size()) {
    auto second = survey_providers(library, plain, deadline);
    if (second && faults_in(*second) < faults_in(*providers)) providers = std::move(second);
  }
  for (const std::string& name : named) {
    if (!is_reported(*providers, name) && may_load_only_in_job(job, name)) providers->untested.push_back(name);
  }
  return providers;
}

}  // namespace fabric_check
