// From a verdict to what the plugin prints, sets and refuses in a step.
#pragma once

#include <vector>

#include "core/node/local_machine.hpp"
#include "core/step/earlier_result.hpp"
#include "core/step/hiding.hpp"
#include "core/step/step_protocol.hpp"

namespace fabric_check {

struct StepFacts {
  StepRequest request;
  Options options;
  Environment given;     // The environment that the step has.
  Environment original;  // The same environment without fabric-check's earlier changes.
  Memlock memlock;
  bool passes_result_on = false;  // The steps of this script cannot count on finding the result on their nodes.

  bool follows_a_component = false;  // An earlier component of a heterogeneous step prints what is true of all.
  HiddenDevices hidden;
};

// Encodes only the parts of the result that a later step needs.
std::string brief_result(StoredResult result);

// Findings and changes that the job's script has printed already are left out.
std::vector<Directive> message_orders(const StepFacts& step, const PlacedResult& placed, bool refuses);

std::vector<Directive> environment_orders(const StepFacts& step, const PlacedResult& placed);

// Takes refusals out of SLURM_RESTART_COUNT. A script must not mistake a refusal for a run that it can resume.
std::vector<Directive> restart_count_orders(const Environment& job, int own_restarts);
std::vector<Directive> locality_orders(const StepFacts& step, const Inventory& inventory, const PlacedResult& placed);

}  // namespace fabric_check
