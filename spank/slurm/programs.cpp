#include "spank/slurm/programs.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/base/system/files.hpp"
#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "spank/build_info.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_program_output_bytes = 64 << 20;

}  // namespace

std::string slurm_program(const std::string& name, const std::string& search_path) {
  const std::string_view srun = build_info::srun;
  const std::string directories = std::string{srun.substr(0, srun.rfind('/'))} + ":" + search_path;
  for (const std::string_view directory : split(directories, ':')) {
    std::string path = std::string{directory} + "/" + name;
    if (directory.starts_with('/') && access(path.c_str(), X_OK) == 0) return path;
  }
  return "/usr/bin/" + name;
}

Environment cluster_environment() {
  Environment environment{{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}};
  for (const char* name : {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_SACK_SOCKET", "LD_LIBRARY_PATH", "TZ"}) {
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

Environment without_srun_options(Environment job, const std::vector<std::string>& kept) {
  std::erase_if(job, [&](const auto& entry) {
    const std::string& name = entry.first;
    // With pyxis's, it would import the job's image on every node.
    return (name.starts_with("SLURM") || name.starts_with("PYXIS_") || name.starts_with("SRUN_") ||
            name.starts_with("_SLURM")) &&
           !contains(kept, name);
  });
  for (const auto& [name, value] : cluster_environment()) {
    if (name.starts_with("SLURM")) job[name] = value;
  }
  return job;
}

std::vector<std::string> one_task_on_each(std::size_t nodes) {
  const std::string count = std::to_string(nodes);
  return {"--job-name=fabric-check",
          "--nodes=" + count,
          "--ntasks=" + count,
          "--distribution=cyclic",
          "--mpi=none",
          "--cpu-bind=none",
          "--chdir=/",
          "--kill-on-bad-exit=0",
          "--wait=0"};
}

ProgramOutput run_slurm_program(std::vector<std::string> arguments, Time deadline) {
  arguments.front() = slurm_program(arguments.front(), text_of(std::getenv("PATH")));
  const Fd errors{memfd_create("errors", MFD_CLOEXEC)};
  auto child = Child::spawn(arguments, environment_entries(cluster_environment()), -1, errors.get());
  if (!child) return {"", tl::unexpected(child.error())};
  ProgramOutput output;
  output.text = child->read_output(deadline, max_program_output_bytes);
  output.ended = child->wait(deadline);
  lseek(errors.get(), 0, SEEK_SET);
  output.errors = read_all(errors.get(), max_program_output_bytes).value_or("");
  return output;
}

}  // namespace fabric_check
