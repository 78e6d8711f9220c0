// `fabric-check survey`.
#include "core/checks/itself/itself.hpp"
#include "core/decide/decision.hpp"
#include "core/site/settings_text.hpp"
#include "spank/admin/inquiry.hpp"
#include "spank/admin/members.hpp"
#include "spank/admin/session.hpp"
#include "spank/helper/lone_check.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_prolog.hpp"
#include "spank/helper/terminal.hpp"
#include "spank/hooks/hook.hpp"

namespace fabric_check {
namespace {

// A site's prolog may reset the GPUs of a job, so it runs only on nodes that are still idle.
Verdict trial_check(const Hosts& hosts, const TestRequest& request) {
  Verdict verdict;
  const auto check = [&] { verdict = check_over_streams(without_allocation(), hosts, request); };
  try {
    if (!site_has_own_prolog()) {
      check();
    } else if (!answer_of(run_if_idle(hosts, check)).empty()) {
      throw Unanswered("a job has just started there");
    }
  } catch (const Unanswered& error) {
    verdict = undecided(incomplete_check(error.what()), RankSet::all(static_cast<int>(hosts.size())));
  }
  return verdict;
}

}  // namespace

Exit run_survey(const Arguments& arguments) {
  require_root("survey", "Slurm lets nobody else reach a node outside a job");
  const Config config = begin_session(arguments, BadSettings::pass_over);
  const ClusterView cluster = load_cluster(config);
  const Hosts hosts = named_or_all_nodes(arguments, cluster);
  const NodeAnswers answers = ask_nodes(cluster.pool(), hosts, "internal-survey", {arguments.config});

  Survey survey;
  std::vector<SurveyedNode> nodes;
  for (const std::string& name : hosts) {
    if (const Result<NodeShape> shape = answers.at(name).as<NodeShape>(NodeShape::format)) {
      nodes.push_back({name, cluster.find(name)->kind, *shape});
    } else {
      survey.unreached[shape.error()].push_back(name);
    }
  }
  const NodeGroups sorted = group_nodes(nodes);
  const TestRequest request{.config = arguments.config, .timeout = config.timeout, .is_for_survey = true};
  for (const NodeGroup& group : sorted.groups)
    survey.proposals.push_back(propose_settings(group, [&](const Hosts& some) { return trial_check(some, request); }));
  survey.left_out = sorted.left_out;

  print_lines(settings_file(survey));
  std::fflush(stdout);
  for (const std::string& warning : survey_warnings(survey)) complain(warning);
  return nodes.empty() ? Exit::unknown : Exit::usable;
}

// HOSTS CONFIG
Exit run_survey_task(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2) throw std::runtime_error("internal-survey is for 'fabric-check survey' to run");
  const Hook hook = make_survey_hook(arguments[1]);
  const LoneResult result = check_alone(live_context(hook.config, hook.node), hook.node, hook.deadline);
  if (!result.has_read_node()) throw std::runtime_error(first_cause(result.verdict, result.hosts));
  give_answer(arguments[0], encode_versioned(shape_of(result.profile, result.verdict), NodeShape::format));
  return Exit::usable;
}

}  // namespace fabric_check
