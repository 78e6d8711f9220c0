#include "core/observe/job_processes.hpp"

#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "core/base/environment.hpp"
#include "core/base/system/files.hpp"
#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr std::size_t max_process_file_bytes = 1 << 20;
constexpr int deepest_process = 64;

struct ProcessStatus {
  std::string name;
  std::string parent;
  std::uint64_t caught = 0;  // Bit N - 1 stands for signal N.

  [[nodiscard]] bool catches(int signal) const { return (caught >> (signal - 1) & 1) != 0; }
};

std::string process_file(const JobProcesses& job, const std::string& process, const char* name) {
  return read_file(job.proc + "/" + process + "/" + name, max_process_file_bytes).value_or("");
}

ProcessStatus status_of(const JobProcesses& job, const std::string& process) {
  const std::string text = process_file(job, process, "status");
  ProcessStatus status;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto name = after_prefix(line, "Name:")) status.name = trim(*name);
    if (const auto parent = after_prefix(line, "PPid:")) status.parent = trim(*parent);
    if (const auto caught = after_prefix(line, "SigCgt:"))
      status.caught = parse_integer<std::uint64_t>(trim(*caught), 16).value_or(0);
  }
  return status;
}

// Its title is "slurmstepd: [JOB.STEP]".
bool is_daemon_of(const JobProcesses& job, const std::string& process, const std::string& step) {
  return process_file(job, process, "cmdline").starts_with("slurmstepd: [" + std::to_string(job.job) + "." + step);
}

// A rank that came through ssh is in the job's cgroup if the site adopts it, and else has only the job's variables.
bool belongs_to(const JobProcesses& job, const std::string& process) {
  ProcessStatus status = status_of(job, process);
  if (status.name == "fabric-check") return false;
  for (int depth = 0; depth < deepest_process && !status.parent.empty(); ++depth) {
    const std::string parent = status.parent;
    status = status_of(job, parent);
    if (status.name == "slurmstepd") return is_daemon_of(job, parent, "");
  }
  const std::string id = std::to_string(job.job);
  return process_file(job, process, "cgroup").find("/job_" + id + "/") != std::string::npos ||
         variable_in(parse_environment(process_file(job, process, "environ")), "SLURM_JOB_ID") == id;
}

std::vector<std::string> processes_of_owner(const JobProcesses& job) {
  std::vector<std::string> processes = list_directory(job.proc);
  std::erase_if(processes, [&](const std::string& name) {
    struct stat folder {};
    return !parse_integer<pid_t>(name) || stat((job.proc + "/" + name).c_str(), &folder) != 0 ||
           folder.st_uid != job.owner;
  });
  return processes;
}

// A container may have the files under another root, so only the end of the path counts.
std::set<std::string> open_devices(const JobProcesses& job, const std::string& process) {
  const std::filesystem::path files = job.proc + "/" + process + "/fd";
  std::set<std::string> devices;
  for (const std::string& number : list_directory(files)) {
    std::error_code gone;
    std::string target = std::filesystem::read_symlink(files / number, gone);
    if (constexpr std::string_view removed = " (deleted)"; target.ends_with(removed))
      target.resize(target.size() - removed.size());
    const std::string name = target.substr(target.rfind('/') + 1);
    const bool is_card = name.starts_with("uverbs") || name.starts_with("hfi1_") || name.starts_with("cxi");
    if (is_card && target.find("/dev/") != std::string::npos) devices.insert(name);
  }
  return devices;
}

}  // namespace

Holdings JobProcesses::holdings() const {
  Holdings found;
  for (const std::string& process : processes_of_owner(*this)) {
    std::set<std::string> devices = open_devices(*this, process);
    if ((devices.empty() && found.has_processes) || !belongs_to(*this, process)) continue;
    found.has_processes = true;
    found.devices.merge(devices);
  }
  return found;
}

bool JobProcesses::script_handles(int signal) const {
  return std::ranges::any_of(processes_of_owner(*this), [&](const std::string& process) {
    const ProcessStatus status = status_of(*this, process);
    // For a trap on EXIT, bash catches every fatal signal, and then dies of it. No script asks for SIGVTALRM.
    return status.catches(signal) && !status.catches(SIGVTALRM) && is_daemon_of(*this, status.parent, "batch]");
  });
}

}  // namespace fabric_check
