// The health script. Its rules are in core/duties/health_check.hpp.
#include "core/duties/health_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/hooks/hook.hpp"
#include "spank/run_directory.hpp"

namespace fabric_check {

Exit run_health(const Arguments& arguments) {
  return run_hook(arguments, std::nullopt, [](const Hook& hook) {
    remove_stale_run_directories();
    const Duty duty = hook.duty();
    use_remembered_slurm_conf(duty.own->history());
    const Verdict verdict = check_health(duty);
    hook.write_metrics(verdict, 0);
    return exit_for(verdict);
  });
}

}  // namespace fabric_check
