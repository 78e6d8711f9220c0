// What a job's log is told while the job runs.
#pragma once

#include "core/report/text.hpp"
#include "core/watch/course.hpp"

namespace fabric_check {

struct News {
  Lines lines;
  Grouped<Finding> faults;  // The faults that the lines describe, for `report`.
};

// One line for each loss, and one for its end. Identical losses on many nodes share a line.
News news_between(const Course& told, const Course& now);

// The marks use the same codes as the epilog and the health check use for these events.
Marks event_marks(const News& news, const Hosts& hosts, std::int64_t now);

}  // namespace fabric_check
