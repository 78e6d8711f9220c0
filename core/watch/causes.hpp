// Which of the things that were seen during a job's run may have stopped it.
#pragma once

#include "core/watch/course.hpp"

namespace fabric_check {

// The findings that an unsuccessful job's end is blamed on. A switch replaces the losses that it explains.
Grouped<Finding> likely_causes_of_end(const Course& course);

// The losses that trigger `on_fault`. They have lasted and still go on, and are on devices that the job has open, or
// had open when it died.
Grouped<Finding> lasting_losses(const Course& course);

// As `lasting_losses`, but including losses that have only just begun.
Grouped<Finding> open_losses(const Course& course);

// A step's `on_fault` overrides the job's, and the job's overrides the site's.
struct FaultOrder {
  OnFault action = OnFault::tell;
  bool is_own_request = false;
};
FaultOrder order_on_fault(const Course& course, std::optional<OnFault> of_job, std::optional<OnFault> of_site);

}  // namespace fabric_check
