// What a job's log is told while the job runs.
#pragma once

#include "core/report/text.hpp"
#include "core/watch/course.hpp"

namespace fabric_check {

struct News {
  Lines lines;
  Grouped<Finding> faults;  // Those that the lines tell of, for `report`.
};

// One line for each loss, and one for its end. Like losses of many nodes share a line.
News news_between(const Course& told, const Course& now);

// With the codes that the epilog and the health check give the same events.
Marks event_marks(const News& news, const Hosts& hosts, std::int64_t now);

}  // namespace fabric_check
