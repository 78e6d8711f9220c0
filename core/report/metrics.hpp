// One node's metrics, in Prometheus's text format.
#pragma once

#include <string>

#include "core/model/history.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

// `verdict` is the node's latest, from a job or from a health check.
std::string metrics_text(const Verdict& verdict, int rank, const History& history, double seconds, std::int64_t now);

}  // namespace fabric_check
