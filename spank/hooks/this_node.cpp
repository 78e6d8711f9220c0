#include "spank/hooks/this_node.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/system/background.hpp"
#include "core/observe/boot.hpp"
#include "core/observe/sysfs/counters.hpp"
#include "core/probe/subnet_manager.hpp"
#include "core/store/journal_file.hpp"
#include "spank/helper/lone_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_program.hpp"
#include "spank/hooks/applied_result.hpp"
#include "spank/hooks/job_events.hpp"
#include "spank/hooks/teller.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/nodes.hpp"

namespace fabric_check {
namespace {

constexpr std::int64_t undrained_note_seconds = 3600;

class ThisNode : public OwnNode {
 public:
  explicit ThisNode(Hook hook) : hook_(std::move(hook)) {}

  [[nodiscard]] std::int64_t wall_clock() const override { return seconds_since_epoch(); }
  [[nodiscard]] Boot boot() const override { return read_boot(); }
  void log(const std::string& text) override { hook_.log(text); }

  History history() override { return history_file(hook_.node).read().value_or(History{}); }

  History update_history(const std::function<History(History)>& change) override {
    std::optional<History> changed;
    hook_.note(
        history_file(hook_.node).update([&](History known) { return changed.emplace(change(std::move(known))); }));
    return changed ? *changed : change(history());
  }

  void add_to_journal(const Marks& entries) override {
    if (!entries.empty()) hook_.note(fabric_check::add_to_journal(journal_path(hook_.node), entries));
  }

  // The note is an empty file in /run, which can be made and removed on a file system that is full.
  bool is_known_undrained() override {
    struct stat status {};
    return stat(note_path().c_str(), &status) == 0 && std::abs(wall_clock() - status.st_mtime) < undrained_note_seconds;
  }

  void set_known_undrained(bool known) override {
    if (!known) {
      unlink(note_path().c_str());
    } else if (make_directories(run_root)) {
      const Fd note{open(note_path().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
      futimens(note.get(), nullptr);
    }
  }

  NodeCheck check_alone(const History& history, std::optional<Fabric> fabric, Time deadline) override {
    NodeContext context = hook_.context(history);
    context.config.policy = {};
    context.options.fabric = fabric;
    const LoneResult result = fabric_check::check_alone(context, hook_.node, deadline);
    return {result.hosts, result.verdict, result.profile, result.inventory};
  }

  std::optional<CounterSample> sample_counters(const std::vector<Port>& ports, Time deadline) override {
    return finish_by(deadline, [ports] { return read_counters("", ports, seconds_since_epoch()); });
  }

  std::map<std::string, Neighbour> ask_neighbours(const std::vector<Port>& ports, Time deadline) override {
    using Neighbours = std::map<std::string, Neighbour>;
    const auto ask = [ports] {
      Neighbours found;
      for (const Port& port : ports) {
        if (const auto neighbour = ask_neighbour(port)) (found[port.label()] = *neighbour).time = seconds_since_epoch();
      }
      return found;
    };
    return finish_by(deadline, ask).value_or(Neighbours{});
  }

  bool slurmd_answers(Time deadline) override {
    return finish_by(deadline, [] { return open_slurm() && fabric_check::slurmd_answers(); }).value_or(false);
  }

  Result<> run_resume_check(Time deadline) override {
    Environment environment = site_program_environment();
    environment["SLURMD_NODENAME"] = hook_.node;
    return run_site_program(hook_.config.resume_check, "", environment, deadline);
  }

  std::string kept_job_notes(std::uint32_t job) override {
    return read_result(kept_reports, job).value_or(StoredResult{}).verdict.job_notes;
  }

  void store_refusal(const Hosts& hosts, const Verdict& verdict) override {
    if (!hook_.run_has_ended()) hook_.note(store_applied_result(hook_.result(hosts, verdict), hook_.node, {}));
  }

  void tell_site_later(const std::vector<Notice>& lost_rails) override { hook_.note(leave_teller(hook_, lost_rails)); }

  void tell_running_jobs(const std::vector<CounterEvent>& risen) override {
    fabric_check::tell_running_jobs(hook_, risen);
  }

 private:
  [[nodiscard]] std::string note_path() const { return undrained_note + ("-" + hook_.node); }

  Hook hook_;
};

}  // namespace

std::shared_ptr<OwnNode> this_node(const Hook& hook) { return std::make_shared<ThisNode>(hook); }

}  // namespace fabric_check
