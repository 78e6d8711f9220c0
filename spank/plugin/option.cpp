#include "spank/plugin/option.hpp"

#include <cstdlib>

#include "core/model/options.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {
namespace {

std::optional<std::string> given;

int take_option(int /*value*/, const char* argument, int remote) noexcept try {
  const std::string_view items = argument == nullptr ? "" : argument;
  if (const auto options = parse_options(items); !options && remote == 0) {
    slurm_error("fabric-check: %s", options.error().c_str());
    return -1;
  }
  given = items == "(null)" ? "" : items.substr(0, max_options_bytes + 1);
  return 0;
} catch (...) {
  return 0;
}

}  // namespace

void register_option(spank_t spank) {
  // Through these, Slurm would give srun its job's option as if typed. That one travels in a variable of our own.
  if (spank_context() == S_CTX_LOCAL && !given) {
    unsetenv("_SLURM_SPANK_OPTION_fabric_check_fabric_check");
    unsetenv("SLURM_SPANK__SLURM_SPANK_OPTION_fabric_check_fabric_check");
  }
  constexpr int optional_argument = 2;
  spank_option option{
      const_cast<char*>("fabric-check"),
      const_cast<char*>("ITEM,..."),
      const_cast<char*>("Check the nodes' fabric first, then correct the transport variables or refuse "
                        "the job. Items: warn, off, full, verbose, fabric=KIND, export=WHEN, rails=N, on_fault=ACTION"),
      optional_argument,
      0,
      take_option};
  spank_option_register(spank, &option);
}

void publish_option(spank_t spank) {
  // The comma is an empty item. Slurm drops a variable that has no value.
  if (given) spank_job_control_setenv(spank, job_option_name, given->empty() ? "," : given->c_str(), 1);
}

const std::optional<std::string>& given_option() { return given; }

}  // namespace fabric_check
