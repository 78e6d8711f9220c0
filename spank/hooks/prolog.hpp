// The prolog's check of a job. Its rules are in core/duties/job_check.hpp.
#pragma once

#include "spank/hooks/hook.hpp"

namespace fabric_check {

enum class Place { in_prolog, aside };

// The job is described by the variables that slurmd gives a prolog.
Exit check_job(Hook hook, Place place);

}  // namespace fabric_check
