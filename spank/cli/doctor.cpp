// `fabric-check doctor`.
#include "core/base/codec.hpp"
#include "core/site/examination_output.hpp"
#include "core/store/config_file.hpp"
#include "spank/admin/inquiry.hpp"
#include "spank/admin/session.hpp"
#include "spank/cli/examination.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

Examination of_this_machine(const Installation& installation) {
  Examination examination{.nodes = {{own_node_name(), installation}}};
  for (const Remark& remark : installation.remarks) examination.remarks.push_back({remark, RankSet::of(0)});
  return examination;
}

// A candidate is not yet installed, so its owner and mode do not matter.
Installation validate_settings(const std::string& path) {
  or_throw(read_file(path, max_config_bytes));
  const Result<Config> config = load_config(path, "", IfMissing::fail, Ownership::ignore);
  Remarks remarks;
  if (config) {
    remarks.fine("settings are valid; mode is " + std::string{name_of(config->mode)});
  } else {
    remarks.problem(config.error(), "correct that before you install the file");
  }
  return {.remarks = remarks.all};
}

Examination examine_cluster(const Arguments& arguments) {
  require_root("doctor --all", "Slurm lets nobody else reach a node outside a job");
  const ClusterView cluster = load_cluster(begin_session(arguments, BadSettings::pass_over));
  const Hosts hosts = named_or_all_nodes(arguments, cluster);
  const NodeAnswers answers = ask_nodes(cluster.pool(), hosts, "internal-doctor", {arguments.config});
  std::vector<ExaminedNode> nodes;
  for (const std::string& name : hosts) {
    const NodeAnswer& answer = answers.at(name);
    const Result<Installation> installation = answer.as<Installation>(Installation::format);
    nodes.push_back({name, installation, answer.was_reached && !installation});
  }
  if (!contains(hosts, own_node_name())) nodes.push_back({own_node_name(), examine_login_node(arguments.config)});
  return compare_installations(std::move(nodes));
}

}  // namespace

Exit run_doctor(const Arguments& arguments) {
  const Examination examination = arguments.all
                                      ? examine_cluster(arguments)
                                      : of_this_machine(arguments.candidate ? validate_settings(*arguments.candidate)
                                                                            : examine_this_node(arguments.config));
  const std::int64_t now = seconds_since_epoch();
  if (arguments.all && !arguments.json) print_lines(installation_table(examination, now));
  print_lines(arguments.json ? Lines{examination_json(examination, now)} : remark_lines(examination, terminal_style()));
  if (examination.problems() > 0) return Exit::failed;
  return examination.unreached() > 0 ? Exit::unknown : Exit::usable;
}

// HOSTS CONFIG
Exit run_doctor_task(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2) throw std::runtime_error("internal-doctor is for 'fabric-check doctor' to run");
  drop_foreign_slurm_conf();
  give_answer(arguments[0], encode_versioned(examine_this_node(arguments[1]), Installation::format));
  return Exit::usable;
}

}  // namespace fabric_check
