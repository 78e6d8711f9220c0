#include "spank/cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "core/base/rank_set.hpp"
#include "core/model/config.hpp"
#include "spank/build_info.hpp"
#include "spank/slurm/library.hpp"

namespace fabric_check {
namespace {

constexpr const char* general_help = R"(Examples:
  salloc -N16 fabric-check test       test the fabric between those nodes
  srun --fabric-check -N4 ./app       check a job's nodes, then correct or refuse it
  fabric-check node                   check this machine
  ibstat | fabric-check explain -     diagnose pasted output
  fabric-check status                 show the state of the whole fabric
  fabric-check doctor --all           check the installation

Exit status: 0 usable, 1 failed, 2 bad usage, input or configuration, 3 unknown.)";

// What follows `exec` and its options is another program's, and the parser must not see it.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  const auto skip_options = [&](auto word) {
    while (word != words.end() && word->starts_with('-') && *word != "--") {
      const bool has_value = *word == "--config" || *word == "--fabric" || *word == "--export";
      word += has_value && word + 1 != words.end() ? 2 : 1;
    }
    return word;
  };
  const auto subcommand = skip_options(words.begin());
  if (subcommand == words.end() || *subcommand != "exec") return {};
  const auto first = skip_options(subcommand + 1);
  std::vector<std::string> command{first + (first != words.end() && *first == "--" ? 1 : 0), words.end()};
  words.erase(first, words.end());
  return command;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version",
                          std::string{"fabric-check "} + build_info::version + " (Slurm " + built_for_release() + ")");
    app_.add_option("--config", arguments_.config, std::string{"Site settings (default "} + default_config_path + ")")
        ->type_name("FILE");
    app_.require_subcommand(0, 1)->fallthrough()->footer(general_help);
    add_checks();
    add_login_commands();
    add_site_commands();
  }

  Exit run(std::vector<std::string> words) {
    const std::vector<std::string> command = take_command(words);
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::Success& done) {
      app_.exit(done);
      return Exit::usable;
    } catch (const CLI::ParseError& error) {
      throw std::runtime_error(std::string{error.what()} + "; see 'fabric-check --help'");
    }
    if (chosen_ == nullptr) throw std::runtime_error("name a subcommand; see 'fabric-check --help'");
    if (chosen_ == run_exec) arguments_.operands = command;
    return chosen_(arguments_);
  }

 private:
  using Command = Exit (*)(const Arguments&);

  CLI::App& add(const char* name, Command command, const char* summary, const std::string& example) {
    return *app_.add_subcommand(name, summary)
                ->callback([this, command] { chosen_ = command; })
                ->footer("Example:\n  " + example);
  }

  template <typename Enum>
  void add_named(CLI::App& command, const std::string& flag, auto& value, const char* help) {
    const auto take = [&value, flag](const std::string& name) {
      const auto named = from_name<Enum>(name);
      if (!named) throw CLI::ValidationError(flag, "'" + name + "' is not one of " + all_names<Enum>());
      value = *named;
    };
    command.add_option_function<std::string>(flag, take, help)->type_name(all_names<Enum>());
  }

  void add_root(CLI::App& command) {
    command.add_option("--root", arguments_.root, "Read a captured tree, and open no device")->type_name("DIR");
  }

  void add_job_options(CLI::App& command) {
    add_named<Fabric>(command, "--fabric", arguments_.options.fabric, "The fabric to use (default: the machine's own)");
    add_named<ExportWhen>(command, "--export", arguments_.options.export_when,
                          "When to set variables (default needed)");
  }

  void add_machine_options(CLI::App& command) {
    add_root(command);
    add_job_options(command);
    command.add_option("--name", arguments_.name, "This node's name in Slurm (default: its host name)")
        ->type_name("NODE");
  }

  void add_json(CLI::App& command) { command.add_flag("--json", arguments_.json, "Print JSON"); }

  void add_checks() {
    CLI::App& node =
        add("node", run_node, "Check this machine's ports and access to them", "sudo fabric-check node --user alice");
    add_machine_options(node);
    node.add_option("--user", arguments_.user, "Open the devices as this user")->type_name("NAME");
    add_json(node);

    CLI::App& env =
        add("env", run_env, "Print the variables that this machine needs, for a shell", "eval \"$(fabric-check env)\"");
    add_machine_options(env);
    env.add_flag("--why", arguments_.why, "Also show what each library would use, as comments");

    add_job_options(add("exec", run_exec, "Correct this environment, then become the command that follows --",
                        "fabric-check exec -- apptainer exec --cleanenv image/ ./train"));

    CLI::App& explain = add("explain", run_explain, "Diagnose a pasted message: errors, ibstat, rdma link, ulimit -a",
                            "fabric-check explain node1.txt node2.txt");
    explain.add_option("FILE", arguments_.operands, "One per node; - is standard input")->required();
    add_job_options(explain);
    add_json(explain);

    CLI::App& snapshot =
        add("snapshot", run_snapshot, "Capture this machine for --root", "fabric-check snapshot node.tar.gz");
    snapshot.add_option("FILE", arguments_.operands, "The .tar.gz to write")->required()->expected(1);
    add_root(snapshot);
  }

  void add_login_commands() {
    CLI::App& status = add("status", run_status, "Show all that is known to be wrong with the fabric",
                           "fabric-check status --html /var/www/html/fabric.html");
    status.add_option("NODES", arguments_.operands, "A host list (default: all nodes)");
    status.add_option("--since", arguments_.since, "Also sum up the time since then, such as 30d or 2026-03-01")
        ->type_name("TIME");
    status.add_option("--html", arguments_.html, "Also write the status as a page")->type_name("FILE");
    add_json(status);

    CLI::App& test = add("test", run_test, "Test the fabric between a job's nodes, or as root any nodes",
                         "salloc -N16 fabric-check test");
    CLI::Option* nodes = test.add_option("NODES", arguments_.operands, "A host list (default: this job's nodes)");
    CLI::Option* partition =
        test.add_option("--partition", arguments_.partition, "As root: all nodes of this partition")->type_name("NAME");
    test.add_option("--job", arguments_.job, "The nodes of this running job")
        ->type_name("JOBID")
        ->excludes(nodes, partition);
    test.add_option("--share", arguments_.share,
                    "Also write a .tar.gz for a bug report, with names and addresses replaced")
        ->type_name("FILE");
    test.add_flag("--full", arguments_.options.full, "Also put the ports under load, and compare identical ones");
    test.add_flag("--strict", arguments_.strict, "Exit with 1 on any warning");
    add_json(test);
    test.add_option("--good", arguments_.good, "Print only a host list of N nodes that pass together")
        ->type_name("N")
        ->check(CLI::Range(1, max_nodes).description(""))
        ->excludes("--json");

    CLI::App& sweep = add("sweep", run_sweep, "Put idle nodes under load, the least recently swept first",
                          "sudo fabric-check sweep --time-limit 30m");
    sweep.add_option("NODES", arguments_.operands, "A host list (default: all nodes)");
    sweep.add_option("--partition", arguments_.partition, "The nodes of this partition")->type_name("NAME");
    sweep.add_option("--time-limit", arguments_.time_limit, "Stop after this long (default 10m)")->type_name("TIME");
    add_json(sweep);

    CLI::App& resume =
        add("resume", run_resume, "Undo fabric-check's own drains", "sudo fabric-check resume --verify 'gpu[001-004]'");
    resume.add_option("NODES", arguments_.operands, "A host list");
    resume.add_flag("--all", arguments_.all, "Every node that it has drained");
    resume.add_flag("--verify", arguments_.verify, "Only those that pass a test");

    add("release", run_release, "Release the jobs that fabric-check held or made wait",
        "sudo fabric-check release --all")
        .add_flag("--all", arguments_.all, "Every such job")
        ->required();

    CLI::App& report = add("report", run_report, "Show what is recorded of a job", "fabric-check report 4711");
    report.add_option("JOBID", arguments_.operands, "The job's number")->required()->expected(1);
    add_json(report);

    CLI::App& ticket =
        add("ticket", run_ticket, "Describe nodes' ports for a technician", "sudo fabric-check ticket gpu017");
    ticket.add_option("NODES", arguments_.operands, "A host list")->required();
    add_json(ticket);
  }

  void add_site_commands() {
    CLI::App& survey = add("survey", run_survey, "Ask the nodes what they have, and print a settings file for them",
                           "sudo fabric-check survey >fabric-check.toml");
    survey.add_option("NODES", arguments_.operands, "A host list (default: all nodes)");

    CLI::App& doctor = add("doctor", run_doctor, "Check the installation", "sudo fabric-check doctor --all");
    CLI::Option* all = doctor.add_flag("--all", arguments_.all, "On every node, and show where they differ");
    doctor.add_option("--validate", arguments_.candidate, "Check only this settings file")
        ->type_name("FILE")
        ->excludes(all);
    add_json(doctor);

    add("withdraw", run_withdraw, "Take back every drain, weight, hold and mark, to remove fabric-check",
        "sudo fabric-check withdraw");
    add("prolog", run_prolog, "What the prolog script runs", "Prolog=/usr/libexec/fabric-check/prolog");
    add("epilog", run_epilog, "What the epilog script runs", "Epilog=/usr/libexec/fabric-check/epilog");
    add("health", run_health, "What the health script runs", "HealthCheckProgram=/usr/libexec/fabric-check/health");
  }

  CLI::App app_{"Checks that a Slurm job's nodes can talk over their fabric.", "fabric-check"};
  Arguments arguments_;
  Command chosen_ = nullptr;
};

}  // namespace

Exit run_command_line(const std::vector<std::string>& words) { return CommandLine{}.run(words); }

}  // namespace fabric_check
