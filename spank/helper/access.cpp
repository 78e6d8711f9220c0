#include "spank/helper/access.hpp"

#include <grp.h>
#include <pwd.h>

#include "core/base/codec.hpp"
#include "core/base/system/process.hpp"
#include "core/probe/open_port.hpp"
#include "spank/helper/commands.hpp"
#include "spank/helper/process_context.hpp"

namespace fabric_check {
namespace {

constexpr int access_version = 1;
constexpr const char* rdma_cm_word = "rdma_cm";

// All that it takes to open a port, so that the child need not read the cards again.
struct PortToOpen {
  std::string device;
  int number = 1;
  Fabric fabric = Fabric::ib;
  std::vector<Gid> gids;
  std::vector<PartitionKey> pkeys;
  std::string netdev;
  std::string driver;
  std::string device_file;
  FABRIC_CHECK_FIELDS(PortToOpen, device, number, fabric, gids, pkeys, netdev, driver, device_file);
};

std::string as_argument(const Port& port) {
  PortToOpen brief{port.device, port.number, port.fabric, {}, {}, port.netdev, port.driver, port.device_file};
  if (const Gid* gid = gid_for(port, std::nullopt)) brief.gids = {*gid};
  if (const PartitionKey* key = partition_for(port, std::nullopt)) brief.pkeys = {*key};
  return encode_versioned(brief, access_version);
}

Port from_argument(const std::string& argument) {
  const PortToOpen port = or_throw(decode_versioned<PortToOpen>(argument, access_version));
  return {.device = port.device,
          .number = port.number,
          .fabric = port.fabric,
          .gids = port.gids,
          .pkeys = port.pkeys,
          .netdev = port.netdev,
          .driver = port.driver,
          .device_file = port.device_file};
}

Result<AccessErrors> ask_child(const std::vector<Port>& ports, const User& user, const Config& config, Time deadline) {
  std::vector<std::string> arguments{own_executable(), "internal-access", std::to_string(user.uid),
                                     std::to_string(user.gid), config.through_rdma_cm ? rdma_cm_word : ""};
  for (const Port& port : ports) arguments.push_back(as_argument(port));
  return Child::spawn(arguments, {})
      .and_then([&](Child child) { return child.finish(deadline); })
      .and_then([](const std::string& text) { return decode_versioned<AccessErrors>(text, access_version); });
}

// Gives whether the user's groups are known. Under nss_slurm, only the processes of a step can look the user up.
bool become(const User& user) {
  const passwd* account = getpwuid(user.uid);
  const int grouped = account == nullptr ? setgroups(1, &user.gid) : initgroups(account->pw_name, user.gid);
  if (grouped != 0 || setgid(user.gid) != 0 || setuid(user.uid) != 0) {
    throw std::runtime_error("cannot become user " + std::to_string(user.uid));
  }
  return account != nullptr;
}

}  // namespace

AccessErrors access_errors(const std::vector<Port>& ports, const std::optional<User>& user, const Config& config,
                           Time deadline) {
  if (user && user->uid == 0) return {};
  const Result<AccessErrors> found = user ? ask_child(ports, *user, config, deadline) : AccessErrors{};
  AccessErrors errors;
  for (const Port& port : ports) {
    const std::string label = port.label();
    if (const auto closed = file_closed_to_users(port)) {
      errors[label] = *closed;
    } else if (!found) {
      errors[label] = {AccessFault::other, "the check as the user " + found.error()};
    } else if (found->contains(label)) {
      errors[label] = {found->at(label).fault, found->at(label).detail};
    }
  }
  return errors;
}

Exit run_access(const std::vector<std::string>& arguments) {
  const auto uid = parse_integer<uid_t>(arguments.at(0));
  const auto gid = parse_integer<gid_t>(arguments.at(1));
  if (!uid || !gid) return Exit::bad_input;
  take_memlock();
  const bool groups_known = become({*uid, *gid});
  AccessErrors errors;
  constexpr std::size_t first_port = 3;
  for (std::size_t index = first_port; index < arguments.size(); ++index) {
    const Port port = from_argument(arguments[index]);
    const auto open = open_port(port, {.through_rdma_cm = arguments.at(2) == rdma_cm_word});
    // A group that the job will have may open the file.
    if (!open && (groups_known || open.error().fault != AccessFault::mode)) errors[port.label()] = open.error();
  }
  return write_all(STDOUT_FILENO, encode_versioned(errors, access_version)) ? Exit::usable : Exit::unknown;
}

}  // namespace fabric_check
