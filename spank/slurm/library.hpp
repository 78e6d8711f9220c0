// libslurm, opened at run time. Every call may block for many seconds on a dead daemon.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <cstdint>
#include <string>

#include "core/base/system/files.hpp"
#include "core/policy/jobs/job_record.hpp"

// Exported by every release, and declared by none.
extern "C" {
int slurm_forward_data(char** nodes, char* socket_path, std::uint32_t length, const char* data);
char* slurm_xstrdup(const char* text);
void slurm_xfree(void** memory);
}

namespace fabric_check {

// Also reads slurm.conf. libslurm ends the process if that is broken.
Result<> open_slurm();

// The same for a command, which must say why it cannot. The caller must have no other thread.
Result<> open_slurm_or_explain();

// Throws if there is none.
void* slurm_symbol(const char* name);
#define FABRIC_CHECK_SLURM(function) (reinterpret_cast<decltype(&(function))>(::fabric_check::slurm_symbol(#function)))

// "WHAT: cause", for the call that has just failed.
tl::unexpected<std::string> slurm_failure(const std::string& what);
std::string text_of(const char* maybe_null);
// For what Slurm's own allocator made.
void free_slurm_text(char* text);

std::string cluster_name();
int slurmd_port();
RestartLimits restart_limits();
bool prologs_run_together();
bool prologs_run_one_at_a_time();
// PAM may then give a step other limits than slurmd's.
bool steps_use_pam();
// "22.05", from one of Slurm's version numbers.
std::string release_name(unsigned version);
std::string built_for_release();

}  // namespace fabric_check
