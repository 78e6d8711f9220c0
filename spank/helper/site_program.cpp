#include "spank/helper/site_program.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/system/process.hpp"
#include "core/base/system/trusted_path.hpp"
#include "spank/helper/process_context.hpp"

namespace fabric_check {

Result<> check_site_program(const std::string& path) {
  if (Result<> checked = check_only_root_writes(path); !checked) return checked;
  if (access(path.c_str(), X_OK) != 0) return system_failure(path);
  return {};
}

Environment site_program_environment() {
  Environment environment{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}};
  if (const std::string conf = own_variable("SLURM_CONF"); !conf.empty()) environment["SLURM_CONF"] = conf;
  return environment;
}

Result<> run_site_program(const std::string& path, const std::string& input, const Environment& environment,
                          Time deadline) {
  if (Result<> checked = check_site_program(path); !checked) return checked;
  const Fd file{memfd_create("input", MFD_CLOEXEC)};
  if (!file || !write_all(file.get(), input) || lseek(file.get(), 0, SEEK_SET) != 0) return system_failure("memfd");
  auto child = Child::spawn({path}, environment_entries(environment), file.get());
  if (!child) return tl::unexpected(child.error());
  return child->finish(deadline).map([](const std::string& /*output*/) {});
}

}  // namespace fabric_check
