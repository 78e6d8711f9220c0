// From what the check verified to the variables that make each communication library use it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/change.hpp"
#include "core/model/finding.hpp"
#include "core/model/inventory.hpp"
#include "core/model/job/library_settings.hpp"
#include "core/stacks/reasoning.hpp"
#include "core/stacks/selection.hpp"

namespace fabric_check {

struct Corrections {
  std::vector<Change> changes;  // At most one per variable, in order of name.
  std::vector<Finding> advice;
  std::vector<Reasoning> reasoning;
  std::vector<NamedPath> paths;  // To be probed.
};

// `ExportWhen::never` gives what `needed` would, to be reported.
Corrections correct_transport(const Inventory& inventory, const Selection& selection, const Environment& job,
                              const LibrarySettings& files = {});

// Whether the files could make it differ from what the environment alone gives.
bool may_matter(const LibrarySettings& files);

// Whether any setting chooses a partition, which only a port's whole table can judge.
bool names_partition(const Environment& job, const LibrarySettings& files);

// Every variable that the functions here read or write.
std::span<const std::string_view> transport_variables();
bool is_transport_variable(std::string_view name);

// Puts the libraries that take one HCA per process on one of the usable ports. Old values are not filled in.
std::vector<Change> nearest_port_variables(const Inventory& inventory, const Selection& selection,
                                           const std::string& port_label);

}  // namespace fabric_check
