#include "spank/slurm/reservations.hpp"

#include <slurm/slurm_errno.h>

#include <cstdlib>
#include <ctime>
#include <span>

#include "core/base/system/fd.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

void free_reservation_name(char* name) {
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0)
  std::free(name);
#else
  free_slurm_text(name);
#endif
}

}  // namespace

Result<bool> create_reservation(const Reservation& reservation, Lasts lasts) {
  constexpr std::uint32_t minutes_of_a_test = 3;
  std::string name = reservation.name;
  std::string nodes = fold_hosts(reservation.nodes);
  std::string users = "root";
  resv_desc_msg_t request;
  FABRIC_CHECK_SLURM(slurm_init_resv_desc_msg)(&request);
  request.name = name.data();
  request.node_list = nodes.data();
  request.users = users.data();
  request.duration = lasts == Lasts::a_test ? minutes_of_a_test : 1;
  request.flags = RESERVE_FLAG_OVERLAP | RESERVE_FLAG_IGN_JOBS;
  if (const Owned<char, free_reservation_name> made{FABRIC_CHECK_SLURM(slurm_create_reservation)(&request)})
    return true;
  if (errno == ESLURM_RESERVATION_NAME_DUP) return false;
  return slurm_failure("cannot create the reservation " + name);
}

void delete_reservation(std::string name) {
  reservation_name_msg_t request{name.data()};
  FABRIC_CHECK_SLURM(slurm_delete_reservation)(&request);
}

}  // namespace fabric_check
