#include "spank/hooks/teller.hpp"

#include "core/base/codec.hpp"
#include "core/base/system/process.hpp"
#include "core/duties/telling.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_program.hpp"

namespace fabric_check {
namespace {

struct Tidings {
  static constexpr int version = 1;
  std::string config_path;
  std::optional<std::uint32_t> job;
  std::vector<Notice> lost_rails;
  FABRIC_CHECK_FIELDS(Tidings, config_path, job, lost_rails);
};

}  // namespace

Result<> leave_teller(const Hook& hook, const std::vector<Notice>& lost_rails) {
  Environment environment = site_program_environment();
  environment["SLURMD_NODENAME"] = hook.node;
  environment["SLURM_JOB_PARTITION"] = hook.partition;
  const Tidings tidings{hook.config_path, hook.job, lost_rails};
  return spawn_detached({own_executable(), "internal-tell", encode_versioned(tidings, Tidings::version)},
                        environment_entries(environment));
}

Exit run_teller(const std::vector<std::string>& arguments) {
  const auto tidings = or_throw(decode_versioned<Tidings>(arguments.at(0), Tidings::version));
  tell_site(make_hook(tidings.config_path, "notify", tidings.job).duty(), tidings.lost_rails);
  return Exit::usable;
}

}  // namespace fabric_check
