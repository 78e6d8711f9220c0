#include "spank/admin/share.hpp"

#include <fmt/format.h>

#include <random>

#include "core/observe/sysfs/snapshot.hpp"
#include "core/report/sharing/shared_test.hpp"
#include "spank/build_info.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

void add_snapshots(const SrunLine& srun, SharedTest& shared) {
  const Hosts hosts = nodes_to_capture(shared.results);
  if (hosts.empty()) return;
  const Hub hub = run_members(srun, hosts, {"internal-capture", fold_hosts(hosts)}, default_timeout);
  for (const auto& [rank, note] : hub.notes()) {
    if (!note.snapshot) continue;
    shared.snapshots[hosts[rank]] = *note.snapshot;
    shared.versions.push_back(fmt::format("{}: Linux {}", hosts[rank], printable(note.kernel, 100)));
  }
  for (const std::string& host : hosts) {
    if (!shared.snapshots.contains(host)) complain("the archive has no snapshot of " + host + ", which gave none");
  }
}

}  // namespace

void share_test(const FinishedTest& test, const std::string& file) {
  const std::string slurm = run_slurm_program({"srun", "--version"}, Clock::now() + default_timeout).text;
  SharedTest shared{
      test.results,
      {"format 1", fmt::format("fabric-check {}, built for Slurm {}", build_info::version, built_for_release()),
       printable(trim(slurm), 100)}};
  try {
    add_snapshots(test.srun, shared);
  } catch (const Unanswered& error) {
    complain(std::string{"the archive has no snapshots: "} + error.what());
  }
  std::random_device entropy;
  std::seed_seq seed{entropy(), entropy(), entropy(), entropy(), entropy(), entropy(), entropy(), entropy()};
  or_throw(write_archive(shared_files(shared, seed), file));
  complain("wrote " + file + ", with host names, addresses and GUIDs replaced");
}

}  // namespace fabric_check
