// A check is one finding code, and all that belongs to it. Each has a file in a folder here, and a line in list.hpp.
#pragma once

#include <span>
#include <string_view>

#include "core/checks/assessment.hpp"
#include "core/checks/facts.hpp"
#include "core/checks/list.hpp"

namespace fabric_check {

enum class DrainWhen { now, unless_shared, on_second_check };

enum class Returns {
  after_passes,  // The health check sees the fault itself, and so can see it gone.
  on_probation,  // Only a job can tell, so the node is tried again after a while.
};

// Another cause that would look the same as the node's own fault, even to root. The drain's reason names both.
enum class Lookalike { none, leaf_switch, subnet_manager };

struct Drain {
  DrainWhen when = DrainWhen::now;
  Returns returns = Returns::after_passes;
  Lookalike lookalike = Lookalike::none;
};

// Which of a check's findings `[findings]` may make more severe. It may always make them less severe.
enum class Raises {
  warnings,  // Only its warnings, because its notes are about what the job does not use.
  notes,     // Its notes too, because the check usually makes only notes.
  nothing,   // No finding becomes an error, because the check reports what is not known, or explains other findings.
};

class Report;
template <typename Facts>
using Judge = void (*)(const Facts& facts, Report& report);

struct Check {
  std::string_view code;
  std::optional<Drain> drain;  // Absent: the check drains no node by default.
  // For a check with no `drain`, if no user can cause its fault. The site may ask for it.
  std::optional<Drain> drain_on_request;
  bool loses_rail = false;  // The port that the finding names is left out.
  bool slows_jobs = false;  // The fault shows under load, and its node goes last.
  Raises raises = Raises::warnings;
  bool is_of_one_job = false;  // The finding is about a job or its user. It enters a node's record only with a ruling.
  std::span<const char* const> reads;  // Files for Host::text(). Snapshots have them too.

  // A check sets only the judges that it needs. facts.hpp says what each judge is given.
  Judge<Host> on_host = nullptr;
  Judge<PortEvents> on_counters = nullptr;
  Judge<Shortfall> on_shortfall = nullptr;
  Judge<Denial> on_denial = nullptr;
  Judge<JobNodes> on_nodes = nullptr;
  Judge<JobNodes> on_addressing = nullptr;  // Only where ports fail to talk, or cannot be tried.
  Judge<EchoLosses> on_echoes = nullptr;
  Judge<ConnectionLosses> on_connections = nullptr;
  Judge<PortFigures> on_figures = nullptr;
  Judge<JobPorts> on_details = nullptr;
  Judge<GpuPaths> on_gpus = nullptr;
  Judge<Image> on_image = nullptr;

  [[nodiscard]] const std::optional<Drain>& possible_drain() const { return drain ? drain : drain_on_request; }
  [[nodiscard]] bool needs_load() const { return on_figures != nullptr || on_details != nullptr; }

  // Gives a finding this check's code.
  [[nodiscard]] Finding finding(Finding wording) const {
    wording.code = code;
    return wording;
  }
  [[nodiscard]] bool made(const Finding& one) const { return one.code == code; }
  [[nodiscard]] RankSet nodes_in(const Grouped<Finding>& findings) const {
    return ranks_where(findings, [this](const Finding& one) { return made(one); });
  }
};

namespace checks {
#define FABRIC_CHECK_DECLARE(name) extern const Check name; /* NOLINT(bugprone-macro-parentheses) */
FABRIC_CHECK_EACH_CHECK(FABRIC_CHECK_DECLARE)
#undef FABRIC_CHECK_DECLARE
}  // namespace checks

std::span<const Check* const> all_checks();
// Null if there is none.
const Check* find_check(std::string_view code);
// Whether only traffic from other nodes can show a fault of that code, or show it gone.
bool takes_peers_to_see(std::string_view code);

bool is_of_one_job(std::string_view code);
// Whether a node alone can see a fault of that code gone.
bool shows_alone(std::string_view code);
// Some faults get one code when many nodes have them, and another when a few do. Returns the code for a few nodes.
std::string_view symptom_of(std::string_view code);
std::vector<std::string> files_that_checks_read();

// Where one check puts what it finds. Its findings get its code.
class Report {
 public:
  Report(const Check& check, Assessment& assessment, const RankSet& subject)
      : check_(check), assessment_(assessment), subject_(subject) {}

  // Adds a finding about the nodes that the facts describe.
  void add(Finding finding) { add(std::move(finding), subject_); }
  void add(Finding finding, const RankSet& ranks) { assessment_.report(check_.finding(std::move(finding)), ranks); }
  // Adds the finding and, unless it is a note, a sighting for the ruling. The sighting says that these nodes are at
  // fault, unless there is an excuse.
  void sight(Finding finding, const RankSet& ranks, Loss loss, std::optional<Excuse> excuse = {},
             std::vector<std::string> active_ports = {});
  void sight(Finding finding, Loss loss, std::optional<Excuse> excuse = {}) {
    sight(std::move(finding), subject_, loss, excuse);
  }
  void leave_unknown() { assessment_.incomplete = true; }
  // The findings so far, including those of the checks before this one in the list.
  [[nodiscard]] const Grouped<Finding>& so_far() const { return assessment_.findings; }

 private:
  const Check& check_;
  Assessment& assessment_;
  const RankSet& subject_;
};

inline Severity warning_if(bool job_suffers) { return job_suffers ? Severity::warning : Severity::note; }

// Runs every check that has this judge. `subject` is the nodes that the facts are of.
template <typename Facts>
void run_checks(Judge<Facts> Check::*judge, const Facts& facts, const RankSet& subject, Assessment& assessment) {
  for (const Check* check : all_checks()) {
    Report report{*check, assessment, subject};
    if (check->*judge != nullptr) (check->*judge)(facts, report);
  }
}

// `used_ports` are the labels of the ports that the job uses. No finding is an error. A finding is a warning only if
// the job suffers.
std::vector<Finding> judge_host(const Inventory& inventory, const std::vector<std::string>& used_ports,
                                const CounterSample& counters = {});
// Finds nothing unless the inventory has the GPUs' layout. `lost_ports` are the labels of lost ports that were in use.
std::vector<Finding> judge_gpu_paths(const Inventory& inventory, const std::vector<std::string>& used_ports,
                                     const std::vector<std::string>& lost_ports);

std::vector<Finding> judge_image(const Image& image);
std::vector<Finding> judge_counter_events(const std::vector<CounterEvent>& events, std::int64_t now);
// Why ports may fail to talk although each of them works.
Grouped<Finding> addressing_mismatches(const Grouped<NodeView>& nodes, Fabric fabric);

}  // namespace fabric_check
