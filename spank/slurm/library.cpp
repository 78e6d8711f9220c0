#include "spank/slurm/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <stdexcept>

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "spank/build_info.hpp"

namespace fabric_check {
namespace {

// Slurm's own plugins look for its symbols in the global scope. It is never unloaded.
const Result<void*>& slurm_library() {
  static const Result<void*> library = []() -> Result<void*> {
    const std::string_view path = build_info::slurm_library;
    for (const std::string_view name : {path, path.substr(path.rfind('/') + 1)}) {
      if (void* handle = dlopen(name.data(), RTLD_LAZY | RTLD_GLOBAL)) return handle;
    }
    return tl::unexpected(
        fmt::format("built for Slurm {}, which is not installed: {}", built_for_release(), dlerror()));
  }();
  return library;
}

slurm_conf_t& slurm_settings() { return *static_cast<slurm_conf_t*>(slurm_symbol("slurm_conf")); }

// Before 25.05 a send loads the site's routing plugin, which works only inside Slurm's own programs: here it crashes
// or sends nothing. A message to one node needs no route.
void route_directly() {
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 11, 0)
  slurm_settings().route_plugin = FABRIC_CHECK_SLURM(slurm_xstrdup)("route/default");
#elif SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 5, 0)
  slurm_settings().topology_plugin = FABRIC_CHECK_SLURM(slurm_xstrdup)("topology/default");
#endif
}

}  // namespace

Result<> open_slurm() {
  static const Result<> opened = slurm_library().map([](void* /*handle*/) {
    FABRIC_CHECK_SLURM(slurm_init)(nullptr);
    route_directly();
  });
  return opened;
}

Result<> open_slurm_or_explain() {
  constexpr std::chrono::seconds patience{20};
  if (!slurm_library()) return tl::unexpected(slurm_library().error());
  // libslurm would wait a minute for that file.
  const char* conf = std::getenv("SLURM_CONF");
  if (conf != nullptr && access(conf, R_OK) != 0) return system_failure(std::string{"SLURM_CONF: "} + conf);
  const auto tried = Child::fork([] {
                       std::ignore = open_slurm();
                       return std::string{};
                     }).and_then([&](Child child) { return child.finish(Clock::now() + patience); });
  if (!tried)
    return tl::unexpected(std::string{"Slurm's configuration is missing or broken here; 'scontrol ping' tells why"});
  return open_slurm();
}

void* slurm_symbol(const char* name) {
  if (!slurm_library()) throw std::runtime_error(slurm_library().error());
  void* symbol = dlsym(*slurm_library(), name);
  if (symbol == nullptr) throw std::runtime_error(std::string{"libslurm has no "} + name);
  return symbol;
}

tl::unexpected<std::string> slurm_failure(const std::string& what) {
  const int error = errno;
  return tl::unexpected(what + ": " + text_of(FABRIC_CHECK_SLURM(slurm_strerror)(error)));
}

std::string text_of(const char* maybe_null) { return maybe_null == nullptr ? "" : maybe_null; }

void free_slurm_text(char* text) { FABRIC_CHECK_SLURM(slurm_xfree)(reinterpret_cast<void**>(&text)); }

std::string cluster_name() { return text_of(slurm_settings().cluster_name); }

int slurmd_port() { return static_cast<int>(slurm_settings().slurmd_port); }

RestartLimits restart_limits() {
  RestartLimits limits{.may_skip_prolog = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0),
                       .defers_batch = (slurm_settings().prolog_flags & PROLOG_FLAG_DEFER_BATCH) != 0,
                       .has_constant_priorities = text_of(slurm_settings().priority_type) == "priority/basic"};
  const std::string options = text_of(slurm_settings().authinfo);
  for (const std::string_view option : split(options, ',')) {
    // Slurm takes anything under 5 s for a mistake, and keeps its default.
    const int seconds = parse_integer<int>(after_prefix(option, "cred_expire=").value_or("")).value_or(0);
    if (seconds >= 5) limits.credential_lifetime = std::chrono::seconds{seconds};
  }
  return limits;
}

bool prologs_run_together() { return (slurm_settings().prolog_flags & PROLOG_FLAG_ALLOC) != 0; }

bool prologs_run_one_at_a_time() { return (slurm_settings().prolog_flags & PROLOG_FLAG_SERIAL) != 0; }

bool steps_use_pam() {
#ifdef CONF_FLAG_PAM
  return (slurm_settings().conf_flags & CONF_FLAG_PAM) != 0;
#else
  return (slurm_settings().conf_flags & CTL_CONF_PAM) != 0;
#endif
}

std::string release_name(unsigned version) {
  return fmt::format("{}.{:02}", SLURM_VERSION_MAJOR(version), SLURM_VERSION_MINOR(version));
}

std::string built_for_release() { return release_name(SLURM_VERSION_NUMBER); }

}  // namespace fabric_check
