// Findings about addresses that are made outside a round.
#pragma once

#include "core/checks/check.hpp"

namespace fabric_check {

// A name that a launcher's daemons will resolve and dial.
struct HostName {
  std::string subject;   // "its own host name"
  std::string expected;  // The address that it should have.
};

Finding name_without_address(const HostName& name);
Finding name_too_slow(const HostName& name, std::chrono::seconds patience);
Finding name_of_loopback(const HostName& name, const std::string& address);
Finding name_of_another_host(const HostName& name, const std::string& address, const std::string& error);
Finding name_not_dialled(const HostName& name, const std::string& address, const std::string& error);

// Libraries take the first of a port's addresses, and only a later one is in its peers' subnet.
Finding address_behind_another(const Port& port, const Gid& shared);
Finding silent_path(const NamedPath& named);
Finding other_subnet_manager(int lid, int usual_lid);

}  // namespace fabric_check
