#include "core/observe/hardware/queue_settings.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

// libibverbs has loaded it already. It is not linked, so that the helper names no library but that one.
void* netlink_symbol(const char* name) {
  static void* const library = dlopen("libnl-3.so.200", RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr : dlsym(library, name);
}

#define FABRIC_CHECK_NL(function) (reinterpret_cast<decltype(&(function))>(netlink_symbol(#function)))

constexpr int dscp_values = 64;
constexpr int dscp_values_of_a_priority = 8;

// Null if there is none.
nlattr* nested_attribute(const nlattr* outer, int type) {
  if (outer == nullptr) return nullptr;
  return FABRIC_CHECK_NL(nla_find)(static_cast<nlattr*>(FABRIC_CHECK_NL(nla_data)(outer)),
                                   FABRIC_CHECK_NL(nla_len)(outer), type);
}

template <typename Value>
Value attribute_value(nlattr* attribute) {
  Value value{};
  FABRIC_CHECK_NL(nla_memcpy)(&value, attribute, sizeof value);
  return value;
}

std::string flow_control_text(const ieee_pfc& settings) {
  std::vector<std::string> priorities;
  for (int priority = 0; priority < IEEE_8021QAZ_MAX_TCS; ++priority) {
    if ((settings.pfc_en >> priority & 1) != 0) priorities.push_back(std::to_string(priority));
  }
  return priorities.empty() ? "no priority" : "priority " + join(priorities, ", ");
}

// mlx5 lists all 64 values once it trusts DSCP, so a whole table is told by how it differs from the usual one.
std::string dscp_text(const nlattr* table) {
  std::map<int, int> priorities;
  int left = FABRIC_CHECK_NL(nla_len)(table);
  for (auto* entry = static_cast<nlattr*>(FABRIC_CHECK_NL(nla_data)(table)); FABRIC_CHECK_NL(nla_ok)(entry, left) != 0;
       entry = FABRIC_CHECK_NL(nla_next)(entry, &left)) {
    const auto rule = attribute_value<dcb_app>(entry);
    if (FABRIC_CHECK_NL(nla_type)(entry) == DCB_ATTR_IEEE_APP && rule.selector == IEEE_8021QAZ_APP_SEL_DSCP)
      priorities[rule.protocol] = std::max<int>(priorities[rule.protocol], rule.priority);
  }
  const bool is_whole = priorities.size() == dscp_values;
  std::vector<std::string> rules;
  if (is_whole) rules.emplace_back("the usual table");
  for (const auto& [dscp, priority] : priorities) {
    if (!is_whole || priority != dscp / dscp_values_of_a_priority)
      rules.push_back(fmt::format("{} to {}", dscp, priority));
  }
  return rules.empty() ? "none" : join(rules, ", ");
}

}  // namespace

QueueSettings parse_queue_settings(std::string_view message) {
  if (netlink_symbol("nlmsg_find_attr") == nullptr || message.size() < sizeof(nlmsghdr)) return {};
  // The library wants its alignment.
  std::vector<nlmsghdr> copy(message.size() / sizeof(nlmsghdr) + 1);
  std::memcpy(copy.data(), message.data(), message.size());
  nlmsghdr* header = copy.data();
  if (header->nlmsg_len > message.size() || header->nlmsg_type != RTM_GETDCB) return {};
  const nlattr* ieee = FABRIC_CHECK_NL(nlmsg_find_attr)(header, sizeof(dcbmsg), DCB_ATTR_IEEE);
  QueueSettings settings;
  if (nlattr* pfc = nested_attribute(ieee, DCB_ATTR_IEEE_PFC))
    settings.flow_control = flow_control_text(attribute_value<ieee_pfc>(pfc));
  if (const nlattr* table = nested_attribute(ieee, DCB_ATTR_IEEE_APP_TABLE)) settings.dscp = dscp_text(table);
  return settings;
}

QueueSettings read_queue_settings(const std::string& interface) {
  if (netlink_symbol("nl_socket_alloc") == nullptr) return {};
  const std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket{FABRIC_CHECK_NL(nl_socket_alloc)(),
                                                            FABRIC_CHECK_NL(nl_socket_free)};
  const std::unique_ptr<nl_msg, void (*)(nl_msg*)> request{
      FABRIC_CHECK_NL(nlmsg_alloc_simple)(RTM_GETDCB, NLM_F_REQUEST), FABRIC_CHECK_NL(nlmsg_free)};
  dcbmsg command{.dcb_family = AF_UNSPEC, .cmd = DCB_CMD_IEEE_GET};
  if (!socket || !request || FABRIC_CHECK_NL(nl_connect)(socket.get(), NETLINK_ROUTE) < 0 ||
      FABRIC_CHECK_NL(nlmsg_append)(request.get(), &command, sizeof command, NLMSG_ALIGNTO) < 0 ||
      FABRIC_CHECK_NL(nla_put_string)(request.get(), DCB_ATTR_IFNAME, interface.c_str()) < 0 ||
      FABRIC_CHECK_NL(nl_send_auto)(socket.get(), request.get()) < 0)
    return {};
  sockaddr_nl sender{};
  unsigned char* bytes = nullptr;
  const int count = FABRIC_CHECK_NL(nl_recv)(socket.get(), &sender, &bytes, nullptr);
  const std::unique_ptr<unsigned char, void (*)(void*)> answer{bytes, std::free};
  return count > 0 ? parse_queue_settings({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(count)})
                   : QueueSettings{};
}

}  // namespace fabric_check
