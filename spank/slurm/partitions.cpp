#include "spank/slurm/partitions.hpp"

#include <ctime>
#include <span>

#include "core/base/fields.hpp"
#include "core/base/system/fd.hpp"
#include "spank/slurm/library.hpp"
#include "spank/slurm/recent.hpp"

namespace fabric_check {
namespace {

struct PartitionTable {
  static constexpr int version = 1;
  std::int64_t time = 0;
  std::map<std::string, std::string> nodes;  // Host lists, by partition.
  FABRIC_CHECK_FIELDS(PartitionTable, time, nodes);
};

void free_partitions(partition_info_msg_t* all) { FABRIC_CHECK_SLURM(slurm_free_partition_info_msg)(all); }

Result<PartitionTable> load_partitions() {
  partition_info_msg_t* loaded = nullptr;
  if (FABRIC_CHECK_SLURM(slurm_load_partitions)(0, &loaded, SHOW_ALL) != SLURM_SUCCESS)
    return slurm_failure("cannot list the partitions");
  const Owned<partition_info_msg_t, free_partitions> all{loaded};
  PartitionTable partitions{std::time(nullptr)};
  for (const partition_info_t& partition : std::span{all->partition_array, all->record_count}) {
    partitions.nodes[text_of(partition.name)] = text_of(partition.nodes);
  }
  return partitions;
}

// They are asked for afresh if the kept ones lack the `wanted` one.
Result<PartitionTable> recent_partitions(const std::string& cache, const std::string& wanted) {
  const auto kept = read_recent<PartitionTable>(cache);
  if (kept && (wanted.empty() || kept->nodes.contains(wanted))) return *kept;
  Result<PartitionTable> fresh = load_partitions();
  if (fresh) keep_recent(cache, *fresh);
  return fresh;
}

}  // namespace

Result<std::map<std::string, Hosts>> nodes_by_partition(const std::string& cache, const std::string& wanted) {
  return recent_partitions(cache, wanted).map([](const PartitionTable& partitions) {
    std::map<std::string, Hosts> all;
    for (const auto& [name, nodes] : partitions.nodes) all[name] = expand_hosts(nodes).value_or(Hosts{});
    return all;
  });
}

}  // namespace fabric_check
