#include "spank/plugin/helper.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "spank/build_info.hpp"

namespace fabric_check {

std::string helper_path() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&helper_path), &self);
  const Owned<char, std::free> real{realpath(self.dli_fname, nullptr)};
  const std::string plugin = real ? real.get() : self.dli_fname;
  return plugin.substr(0, plugin.rfind('/') + 1) + build_info::plugin_to_bin + "/fabric-check";
}

Result<> write_environment(const StepRequest& request, char** job_environment) {
  std::string entries;
  for (char** entry = job_environment; *entry != nullptr; ++entry) entries.append(*entry).push_back('\0');
  return replace_file(request.environment_file(), entries, 0600);
}

std::vector<std::string> helper_arguments(const char* command, const StepRequest& request,
                                          const std::vector<std::string>& more) {
  std::vector<std::string> arguments = request.arguments();
  arguments.insert(arguments.begin(), {helper_path(), command});
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

std::vector<std::string> helper_environment() {
  std::vector<std::string> environment{"PATH=/usr/bin:/bin"};
  if (const char* conf = std::getenv("SLURM_CONF")) environment.push_back(std::string{"SLURM_CONF="} + conf);
  return environment;
}

Result<Child> start_helper(const char* command, const StepRequest& request, const std::vector<std::string>& more) {
  return Child::spawn(helper_arguments(command, request, more), helper_environment(),
                      request.in_image ? STDIN_FILENO : -1);
}

}  // namespace fabric_check
