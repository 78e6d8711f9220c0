#include "spank/plugin/neighbours.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

namespace fabric_check {
namespace {

bool has_task_hook(const std::string& object) {
  void* handle = dlopen(object.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  const bool found = dlsym(handle, "slurm_spank_task_init") != nullptr;
  dlclose(handle);
  return found;
}

}  // namespace

Neighbours find_neighbours() {
  std::vector<std::string> objects;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* list) noexcept {
    static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &objects);
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&find_neighbours), &self);
  Neighbours neighbours;
  bool passed_self = false;
  for (const std::string& object : objects) {
    if (object == self.dli_fname) {
      passed_self = true;
    } else if (!object.empty() && has_task_hook(object)) {
      (passed_self ? neighbours.after : neighbours.before) = true;
    }
  }
  return neighbours;
}

}  // namespace fabric_check
