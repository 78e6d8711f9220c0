#include "core/observe/paste/origins.hpp"

#include <regex>

namespace fabric_check {
namespace {

// A regular expression takes stack for each character.
constexpr std::size_t longest_line = 600;

// The first group of the first pattern that is found.
std::string first_match(std::string_view text, std::initializer_list<const char*> patterns) {
  const std::string line{text.substr(0, longest_line)};
  for (const char* pattern : patterns) {
    if (std::smatch match; std::regex_search(line, match, std::regex{pattern})) return match[1];
  }
  return {};
}

}  // namespace

Origin origin_of(std::string_view line) {
  const std::string rank = first_match(line, {R"(\[[Rr]ank ?(\d+)\])", R"(mpi_rank_(\d+))", R"(on node (\d+)[ :])"});
  return {.node = first_match(line, {R"(([A-Za-z][\w.-]*):\d+:\d+ \[\d+\])",                 // NCCL
                                     R"(\[([A-Za-z][\w-]*)[\w.-]*:(?:\d+[:\]]|mpi_rank_))",  // UCX and the MPIs
                                     R"(<warn> ([A-Za-z][\w.-]*\d):)",                       // The cxi provider
                                     R"(^([A-Za-z][A-Za-z0-9.-]*\d): )"}),                   // pdsh
          .rank = rank.empty() ? first_match(line, {R"(^(\d+): )"}) : rank,
          .port = first_match(
              line, {R"(\b((?:mlx[45]_|rxe|efa_|bnxt_re|ionic_|irdma|hfi1_|mana_|rdmap|ibp|rocep)\w*\d\w*(?::\d\b)?))",
                     R"((?:on dev|hca) ([a-z]\w*\d(?::\d\b)?))"}),
          .peer = first_match(line, {R"(peer ([\w.:-]*\d)<)", R"(remote GID ?(?:::ffff:)?([\w.:]*\w))"}),
          .rank_is_label = rank.empty()};
}

LaunchersWord launchers_first_failure(std::string_view text) {
  if (const std::size_t at = text.find("(first observed failure)"); at != std::string_view::npos)
    return {{first_match(text.substr(at), {R"(host: (\S+))"}), first_match(text.substr(at), {R"( rank: (\d+))"})}, at};
  constexpr std::string_view lead = "srun: error: ";
  constexpr int most_lines = 20;
  std::size_t at = text.find(lead);
  for (int tried = 0; tried < most_lines && at != std::string_view::npos; ++tried, at = text.find(lead, at + 1)) {
    const std::string_view rest = text.substr(at + lead.size());
    if (std::string node = first_match(rest, {R"(^Node failure on ([\w.-]+))"}); !node.empty())
      return {{std::move(node)}, at};
    // srun terminates the others once one has failed.
    std::string rank = first_match(rest, {R"(^[\w.-]+: tasks? (\d+)[\d,-]*: (?!Terminated))"});
    if (!rank.empty()) return {{first_match(rest, {R"(^([\w.-]+):)"}), std::move(rank)}, at};
  }
  return {};
}

bool joins_distant_addresses(std::string_view line) {
  const std::string own = first_match(line, {R"(local GID ?::ffff:(\d+\.\d+\.\d+)\.)"});
  const std::string other = first_match(line, {R"(remote GID ?::ffff:(\d+\.\d+\.\d+)\.)"});
  return !own.empty() && !other.empty() && own != other;
}

}  // namespace fabric_check
