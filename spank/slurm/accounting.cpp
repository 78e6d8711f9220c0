#include "spank/slurm/accounting.hpp"

#include "core/base/text.hpp"
#include "spank/slurm/programs.hpp"
#include "spank/slurm/site_files.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds accounting_patience{60};
// A site's JSON may have several lines, and any sign.
constexpr std::string_view record_end = "\x1f\n";

}  // namespace

Result<std::map<std::uint32_t, std::string>> accounted_comments(const std::vector<std::string>& selection) {
  std::map<std::uint32_t, std::string> comments;
  const Result<SlurmConf> conf = read_slurm_conf();
  if (conf && !conf->value("accountingstoragetype").ends_with("slurmdbd")) return comments;
  std::vector<std::string> command{"sacct",
                                   "--duplicates",
                                   "--allocations",
                                   "--noheader",
                                   "--parsable",
                                   "--delimiter=\x1f",
                                   "--format=JobIDRaw,AdminComment"};
  command.insert(command.end(), selection.begin(), selection.end());
  const ProgramOutput shown = run_slurm_program(command, Clock::now() + accounting_patience);
  if (!shown.ended)
    return tl::unexpected("cannot ask accounting: sacct " + shown.ended.error() + ": " + printable(shown.errors, 200));
  for (std::string_view rest = shown.text; rest.find(record_end) != std::string::npos;) {
    const std::string_view record = rest.substr(0, rest.find(record_end));
    rest.remove_prefix(record.size() + record_end.size());
    const std::size_t gap = record.find(record_end.front());
    const auto job = parse_integer<std::uint32_t>(trim(record.substr(0, gap)));
    // Each run of a requeued job has a record, and the latest of ours holds all that the earlier ones do.
    if (job && record.find("fabric-check") != std::string::npos) comments[*job] = record.substr(gap + 1);
  }
  return comments;
}

}  // namespace fabric_check
