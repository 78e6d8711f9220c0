// Which of the things that were seen during a job's run may have stopped it.
#pragma once

#include "core/watch/course.hpp"

namespace fabric_check {

// What a job that did not succeed is put down to. A switch stands for the losses that it explains.
Grouped<Finding> likely_causes_of_end(const Course& course);

// What `on_fault` acts for: losses that have lasted and go on, on devices that the job has open, or had when it died.
Grouped<Finding> lasting_losses(const Course& course);

// The same, however young they are.
Grouped<Finding> open_losses(const Course& course);

// One for each of the first few. The subject is its nodes.
Marks marks_for(std::string_view kind, const Grouped<Finding>& findings, const Hosts& hosts, std::int64_t now);

// A step's word goes before the job's, and that before the site's.
struct FaultOrder {
  OnFault action = OnFault::tell;
  bool is_own_request = false;
};
FaultOrder order_on_fault(const Course& course, std::optional<OnFault> of_job, std::optional<OnFault> of_site);

}  // namespace fabric_check
