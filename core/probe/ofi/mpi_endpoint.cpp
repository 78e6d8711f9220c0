#include "core/probe/ofi/mpi_endpoint.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <array>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_domains_tried = 4;

std::uint32_t shared_api_version(const Libfabric& api) {
  return std::min<std::uint32_t>(api.version(), FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION));
}

// The hints name no provider, because Intel's libfabric finds none by a layered name.
fi_info* offers_for_mpi(const Libfabric& api, std::uint64_t capabilities) {
  fi_info* hints = api.dupinfo(nullptr);
  if (hints == nullptr) return nullptr;
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV | FI_RX_CQ_DATA;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->op_flags = FI_COMPLETION;
  hints->tx_attr->msg_order = FI_ORDER_SAS;
  hints->rx_attr->op_flags = FI_COMPLETION;
  fi_info* offers = nullptr;
  const int status = api.getinfo(shared_api_version(api), nullptr, nullptr, 0, hints, &offers);
  api.freeinfo(hints);
  return status == 0 ? offers : nullptr;
}

// The access check reports a lack of memory or permission. Another provider would not cure either.
bool blames_provider(std::string_view call, int error) {
  // An MPI that is built for a provider without counters does not ask for one.
  if (call == "fi_cntr_open" && error == FI_ENOSYS) return false;
  return !contains(std::array{FI_ENOMEM, FI_EACCES, EPERM, FI_EMFILE}, error);
}

TrialResult build_on(const Libfabric& api, fi_info* offer) {
  TrialResult result{.state = EndpointState::works};
  const auto passes = [&](const char* call, int status) {
    if (status == 0) return true;
    result = {.state = blames_provider(call, std::abs(status)) ? EndpointState::broken : EndpointState::untested,
              .failure = std::string{call} + ": " + api.strerror(std::abs(status))};
    return false;
  };
  fid_fabric* fabric = nullptr;
  fid_domain* domain = nullptr;
  fid_av* addresses = nullptr;
  fid_cntr* counter = nullptr;
  fid_cq* queue = nullptr;
  fid_ep* endpoint = nullptr;
  fi_av_attr address_attributes{.type = offer->domain_attr->av_type == FI_AV_MAP ? FI_AV_MAP : FI_AV_TABLE};
  fi_cq_attr queue_attributes{.format = FI_CQ_FORMAT_TAGGED};
  const auto open_counter = [&](fi_wait_obj wait) {
    fi_cntr_attr attributes{.events = FI_CNTR_EVENTS_COMP, .wait_obj = wait};
    return fi_cntr_open(domain, &attributes, &counter, nullptr);
  };
  std::array<char, 1024> name{};
  std::size_t name_bytes = name.size();

  const bool built =
      passes("fi_fabric", api.fabric(offer->fabric_attr, &fabric, nullptr)) &&
      passes("fi_domain", fi_domain(fabric, offer, &domain, nullptr)) &&
      passes("fi_av_open", fi_av_open(domain, &address_attributes, &addresses, nullptr)) &&
      passes("fi_cntr_open", open_counter(FI_WAIT_UNSPEC) == 0 ? 0 : open_counter(FI_WAIT_NONE)) &&
      passes("fi_cq_open", fi_cq_open(domain, &queue_attributes, &queue, nullptr)) &&
      passes("fi_endpoint", fi_endpoint(domain, offer, &endpoint, nullptr)) &&
      passes("fi_ep_bind(address vector)", fi_ep_bind(endpoint, &addresses->fid, 0)) &&
      passes("fi_ep_bind(queue)", fi_ep_bind(endpoint, &queue->fid, FI_SEND | FI_RECV | FI_SELECTIVE_COMPLETION)) &&
      passes("fi_ep_bind(counter)", fi_ep_bind(endpoint, &counter->fid, FI_READ | FI_WRITE)) &&
      passes("fi_enable", fi_enable(endpoint));
  if (built) passes("fi_getname", fi_getname(&endpoint->fid, name.data(), &name_bytes));
  return result;
}

}  // namespace

std::vector<std::string> list_providers(const Libfabric& api) {
  fi_info* offers = nullptr;
  if (api.getinfo(shared_api_version(api), nullptr, nullptr, 0, nullptr, &offers) != 0) return {};
  std::vector<std::string> names;
  for (const fi_info* offer = offers; offer != nullptr; offer = offer->next) {
    const char* name = offer->fabric_attr->prov_name;
    if (offer->ep_attr->type == FI_EP_RDM && name != nullptr && !contains(names, name)) names.emplace_back(name);
  }
  api.freeinfo(offers);
  return names;
}

TrialResult build_mpi_endpoint(const Libfabric& api) {
  constexpr std::uint64_t least =
      FI_MSG | FI_MULTI_RECV | FI_RMA | FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE;
  constexpr std::uint64_t tagged = least | FI_TAGGED | FI_DIRECTED_RECV;
  constexpr std::uint64_t full = tagged | FI_ATOMIC;
  fi_info* offers = nullptr;
  for (const std::uint64_t capabilities : {full, tagged, least}) {
    if (offers == nullptr) offers = offers_for_mpi(api, capabilities);
  }
  // One bad device does not make a bad provider.
  std::vector<std::string> domains;
  TrialResult first;
  for (fi_info* offer = offers; offer != nullptr && domains.size() < max_domains_tried; offer = offer->next) {
    const std::string domain = offer->domain_attr->name == nullptr ? "" : offer->domain_attr->name;
    const bool same_layers = std::string_view{offer->fabric_attr->prov_name} == offers->fabric_attr->prov_name;
    if (!same_layers || contains(domains, domain)) continue;
    TrialResult result = build_on(api, offer);
    if (result.state != EndpointState::broken) return result;
    if (domains.empty()) first = std::move(result);
    domains.push_back(domain);
  }
  return first;
}

}  // namespace fabric_check
