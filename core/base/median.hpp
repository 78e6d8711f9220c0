// The median. With an even number of values, the greater of the two middle values is used.
#pragma once

#include <algorithm>
#include <vector>

namespace fabric_check {

// Returns zero if there are no values.
inline double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace fabric_check
