#include "tests/simulator/simulated_node.hpp"

#include "core/node/offline.hpp"

namespace fabric_check::simulator {
namespace {

class SimulatedNode : public OwnNode {
 public:
  SimulatedNode(std::string name, Config config, NodeMemory& memory, NodeMoment moment)
      : name_(std::move(name)), config_(std::move(config)), memory_(memory), moment_(std::move(moment)) {
    config_.policy = {};
  }

  [[nodiscard]] std::int64_t wall_clock() const override { return moment_.wall_clock; }
  [[nodiscard]] Boot boot() const override { return moment_.boot; }
  void log(const std::string& text) override { memory_.log.push_back(text); }

  History history() override { return memory_.history(); }
  History update_history(const std::function<History(History)>& change) override {
    History changed = change(history());
    if (memory_.disk_is_read_only) return memory_.spare_history.emplace(std::move(changed));
    memory_.spare_history.reset();
    return memory_.on_disk = std::move(changed);
  }

  void add_to_journal(const Marks& entries) override {
    memory_.journal.insert(memory_.journal.end(), entries.begin(), entries.end());
  }

  void tell_site_later(const std::vector<Notice>& lost_rails) override { memory_.untold.push_back(lost_rails); }

  bool is_known_undrained() override {
    return memory_.undrained_at && std::abs(wall_clock() - *memory_.undrained_at) < 3600;
  }
  void set_known_undrained(bool known) override {
    memory_.undrained_at = known ? std::optional{wall_clock()} : std::nullopt;
  }

  NodeCheck check_alone(const History& known, std::optional<Fabric> fabric, Time /*deadline*/) override {
    std::list<LocalMachine> machines;
    const LocalMachine& machine =
        machines.emplace_back(NodeContext{.read_inventory = [this](Partitions /*wanted*/) { return moment_.inventory; },
                                          .opens_devices = false,
                                          .config = config_,
                                          .history = known,
                                          .boot = boot(),
                                          .wall_clock = [this] { return wall_clock(); },
                                          .alone = true,
                                          .options = {.fabric = fabric}});
    const Verdict verdict = check_offline({.hosts = {name_}, .options = {.fabric = fabric}}, machines);
    return {{name_}, verdict, machine.profile(), machine.inventory()};
  }

  std::optional<CounterSample> sample_counters(const std::vector<Port>& ports, Time /*deadline*/) override {
    CounterSample sample{wall_clock(), moment_.boot.id};
    for (const Port& port : ports) sample.ports[port.label()]["link_downed"] = moment_.drops[port.label()];
    return sample;
  }

  std::map<std::string, Neighbour> ask_neighbours(const std::vector<Port>& /*ports*/, Time /*deadline*/) override {
    return {};
  }
  bool slurmd_answers(Time /*deadline*/) override { return moment_.slurmd_answers; }
  Result<> run_resume_check(Time /*deadline*/) override { return moment_.resume_check; }
  // The simulated jobs have no steps, and are told nothing while they run.
  std::string kept_job_notes(std::uint32_t /*job*/) override { return ""; }
  void store_refusal(const Hosts& /*hosts*/, const Verdict& /*verdict*/) override {}
  void tell_running_jobs(const std::vector<CounterEvent>& /*risen*/) override {}

 private:
  std::string name_;
  Config config_;
  NodeMemory& memory_;
  NodeMoment moment_;
};

}  // namespace

void NodeMemory::reboot() {
  spare_history.reset();
  undrained_at.reset();
  census.reset();
}

Duty make_duty(const std::string& node, std::optional<std::uint32_t> job, const Config& config, NodeMemory& memory,
               NodeMoment moment, const std::shared_ptr<Scheduler>& controller) {
  controller->census = &memory.census;
  return {node,       job,
          config,     controller->now() + config.timeout,
          controller, std::make_shared<SimulatedNode>(node, config, memory, std::move(moment))};
}

}  // namespace fabric_check::simulator
