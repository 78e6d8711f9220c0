// From a verdict to what the plugin prints, sets and refuses in a step.
#pragma once

#include <vector>

#include "core/check/local_machine.hpp"
#include "core/store/result_file.hpp"
#include "spank/step_protocol.hpp"

namespace fabric_check {

// The result of a script's check, for the steps that it starts.
inline constexpr const char* result_variable = "FABRIC_CHECK_RESULT";

struct StepFacts {
  StepRequest request;
  Options options;
  Environment given;     // As the step has it,
  Environment original;  // and as it would be without our earlier changes.
  Memlock memlock;
};

// Findings and changes that the job's script has printed already are left out.
std::vector<Directive> message_orders(const StepFacts& step, Verdict verdict, const Hosts& hosts, bool refuses);

// `rank` is this node's place among the result's hosts.
std::vector<Directive> environment_orders(const StepFacts& step, const StoredResult& result, int rank);

std::vector<Directive> locality_orders(const StepFacts& step, const LocalMachine& machine, const Choice& choice,
                                       const std::vector<std::string>& usable);

}  // namespace fabric_check
