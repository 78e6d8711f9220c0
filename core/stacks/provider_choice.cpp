// FI_PROVIDER, which all users of libfabric read, and I_MPI_OFI_PROVIDER, which Intel MPI reads from 2019.
#include "core/base/text.hpp"
#include "core/stacks/provider_filter.hpp"
#include "core/stacks/stacks.hpp"

namespace fabric_check {
namespace {

using ProviderNames = std::vector<std::string>;

constexpr std::string_view filter_variable = "FI_PROVIDER";
constexpr std::string_view intel_variable = "I_MPI_OFI_PROVIDER";
constexpr std::array hardware_providers{"verbs", "mverbs", "psm2", "opx", "efa", "cxi"};
// A library prefers these where it sees an RDMA port, though they also run without one.
constexpr std::array adaptive_providers{"psm3", "mlx", "ucx"};

bool is_rdma_provider(std::string_view name) { return !is_socket_provider(name) && !is_node_local_provider(name); }

ProviderFilter filter_in(const Correction& job, std::string_view variable) {
  const auto value = job.get(variable);
  return value ? parse_provider_filter(*value) : ProviderFilter{};
}

ProviderNames only(ProviderNames names, const std::function<bool(const std::string&)>& test) {
  std::erase_if(names, [&](const std::string& name) { return !test(name); });
  return names;
}

ProviderNames working_providers(const Correction& job) {
  const auto& providers = job.selection().providers;
  return providers ? only(providers->working, is_plain_name) : ProviderNames{};
}

// One that was not needed on some node is untested for the job, though it may have worked on the others.
ProviderNames remaining_providers(const Correction& job) {
  const auto& providers = job.selection().providers;
  if (!providers) return {};
  ProviderNames names = providers->working;
  names.insert(names.end(), providers->untested.begin(), providers->untested.end());
  return names;
}

// Empty unless some other provider is left to turn to.
std::vector<BrokenProvider> avoidable_providers(const Correction& job) {
  const bool other = !only(remaining_providers(job), std::not_fn(is_node_local_provider)).empty();
  return other ? job.selection().providers->broken : std::vector<BrokenProvider>{};
}

Objection against_provider(const Correction& job, const std::string& name) {
  if (job.on_tcp() && contains(hardware_providers, name)) {
    return job.against_rdma().value_or(no_fabric_reason).text;
  }
  for (const BrokenProvider& broken : avoidable_providers(job)) {
    if (broken.name == name) return printable("libfabric's " + name + " provider fails in " + broken.failure, 160);
  }
  if (working_providers(job).empty() || contains(remaining_providers(job), name)) return {};
  return "the old value selects no provider that libfabric offers";
}

// Drops from a positive list what cannot work, and the list itself if that leaves nothing worth having.
void correct_provider_list(Correction& job, std::string_view variable) {
  const ProviderFilter filter = filter_in(job, variable);
  if (filter.excludes) return;
  if (filter.entries.empty()) return job.set(variable, "", "an empty value hides every provider");
  const ProviderNames named = filter.named();
  const ProviderNames left = only(named, [&](const std::string& name) { return !against_provider(job, name); });
  if (left.size() == named.size()) return;
  // libfabric passes over a provider that it does not have, but not over one that fails later.
  for (const BrokenProvider& broken : avoidable_providers(job)) {
    if (!contains(named, broken.name)) continue;
    const bool slides_to_tcp = !job.on_tcp() && only(left, is_rdma_provider).empty() &&
                               !only(remaining_providers(job), is_rdma_provider).empty();
    return job.set(variable, slides_to_tcp ? "" : join(only(left, is_plain_name), ","),
                   *against_provider(job, broken.name));
  }
  if (left.empty() || (job.on_tcp() && job.against_rdma())) {
    const ProviderNames dropped = only(named, [&](const std::string& name) { return !contains(left, name); });
    job.set(variable, join(only(left, is_plain_name), ","), *against_provider(job, dropped.front()));
  }
}

void exclude_providers(Correction& job, ProviderNames excluded, const ProviderNames& more, const Reason& reason) {
  excluded = only(excluded, [](const std::string& entry) { return printable(entry) == entry; });
  for (const std::string& name : more) {
    if (is_plain_name(name) && !contains(excluded, name)) excluded.push_back(name);
  }
  if (!excluded.empty()) job.set(filter_variable, "^" + join(excluded, ","), reason);
}

void exclude_broken_providers(Correction& job) {
  ProviderFilter filter = filter_in(job, filter_variable);
  ProviderNames broken;
  for (const BrokenProvider& provider : avoidable_providers(job)) broken.push_back(provider.name);
  const auto admitted = [&](const std::string& name) { return filter.admits(name); };
  const ProviderNames in_reach = only(broken, admitted);
  if (!filter.excludes || in_reach.empty()) return;

  const ProviderNames rdma = job.on_tcp() ? ProviderNames{} : only(working_providers(job), is_rdma_provider);
  // The user's exclusions give way when they hide all that works.
  if (only(rdma.empty() ? working_providers(job) : rdma, admitted).empty()) filter.entries.clear();
  if (!rdma.empty() && only(filter_in(job, intel_variable).named(), is_socket_provider).empty()) {
    // MPICH ranks providers by their features, and may put sockets above the RDMA provider that is left.
    for (const std::string& name : only(remaining_providers(job), is_socket_provider)) broken.push_back(name);
  }
  exclude_providers(job, filter.entries, broken, *against_provider(job, in_reach.front()));
}

// Excluding leaves this node with the choice that a node without RDMA makes by itself.
void hide_rdma_providers(Correction& job, const Reason& reason) {
  const ProviderFilter filter = filter_in(job, filter_variable);
  if (!filter.excludes) return;
  ProviderNames hidden{hardware_providers.begin(), hardware_providers.end()};
  const ProviderNames intel = filter_in(job, intel_variable).named();
  for (const char* name : adaptive_providers) {
    if (!contains(intel, name)) hidden.emplace_back(name);
  }
  exclude_providers(job, filter.entries, hidden, reason);
}

void move_providers_to_tcp(Correction& job, const Reason& reason) {
  const auto names_only_sockets = [&](std::string_view variable) {
    const ProviderNames named = filter_in(job, variable).named();
    return !named.empty() && only(named, is_socket_provider) == named;
  };
  const auto is_offered = [&](const std::string& name) { return !against_provider(job, name); };
  if (!names_only_sockets(filter_variable) || only(filter_in(job, filter_variable).named(), is_offered).empty()) {
    ProviderNames choices = only(filter_in(job, intel_variable).named(), is_socket_provider);
    choices.insert(choices.end(), {"tcp", "sockets"});
    choices = only(choices, is_offered);
    job.set(filter_variable, choices.empty() ? "tcp" : choices.front(), reason);
  }
  const ProviderFilter filter = filter_in(job, filter_variable);
  if (filter.named().empty()) return;  // It was left alone, because its file is not known.
  if (!names_only_sockets(intel_variable) || !filter.admits(filter_in(job, intel_variable).named().front())) {
    job.set(intel_variable, filter.named().front(), reason);
  }
}

void pin_provider(Correction& job) {
  const ProviderNames choices = only(working_providers(job), [&](const std::string& name) {
    return is_rdma_provider(name) && filter_in(job, filter_variable).admits(name) &&
           filter_in(job, intel_variable).admits(name);
  });
  for (const std::string_view variable : {filter_variable, intel_variable}) {
    if (!choices.empty() && !job.get(variable)) job.set(variable, choices.front(), pinned_reason);
  }
}

// Intel MPI aborts when the two disagree. FI_PROVIDER stays, because other libraries follow it too.
void settle_provider_conflict(Correction& job) {
  const ProviderNames intel = filter_in(job, intel_variable).named();
  const ProviderFilter filter = filter_in(job, filter_variable);
  const ProviderNames admitted = only(intel, [&](const std::string& name) { return filter.admits(name); });
  if (!intel.empty() && admitted.empty()) job.set(intel_variable, "", "it contradicts FI_PROVIDER");
}

}  // namespace

void choose_provider(Correction& job) {
  if (const auto name = job.get(intel_variable); name && contains(remaining_providers(job), lower_case(*name))) {
    job.set(intel_variable, lower_case(*name), "Intel MPI knows providers only in lower case");
  }
  correct_provider_list(job, intel_variable);
  correct_provider_list(job, filter_variable);
  const Objection against_rdma = job.against_rdma();
  if (against_rdma && (job.selection().asked || job.pins())) return move_providers_to_tcp(job, *against_rdma);
  settle_provider_conflict(job);
  exclude_broken_providers(job);
  if (against_rdma) hide_rdma_providers(job, *against_rdma);
  if (job.pins()) pin_provider(job);
}

}  // namespace fabric_check
