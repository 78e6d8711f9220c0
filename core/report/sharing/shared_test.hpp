// What `test --share` puts in its archive. It says nothing of which site or machines it is from.
#pragma once

#include "core/observe/sysfs/directory.hpp"
#include "core/policy/testing/node_tests.hpp"
#include "core/report/sharing/disguise.hpp"
#include "core/report/text.hpp"

namespace fabric_check {

inline constexpr std::size_t most_shared_snapshots = 16;

struct SharedTest {
  TestResults results;
  Lines versions;
  std::map<std::string, Recording> snapshots;  // By host.
};

// One node from each group of nodes that have identical ports and the same verdict. Failed nodes come first.
Hosts nodes_to_capture(const TestResults& results);

// result.json, timings.txt, versions.txt, and a folder for each snapshot.
Recording shared_files(const SharedTest& test, std::seed_seq& secret_seed);

}  // namespace fabric_check
