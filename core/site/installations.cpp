#include "core/site/installations.hpp"

#include <fmt/format.h>

#include "core/base/tally.hpp"

namespace fabric_check {
namespace {

void compare_part(const InstalledPart& part, Examination& examination) {
  const auto cohort_of = [&](const Installation& one) { return part.depends_on_architecture ? one.architecture : ""; };
  std::map<std::string, Tally<std::string>> tallies;
  std::vector<int> compared;
  for (int rank = 0; rank < std::ssize(examination.nodes); ++rank) {
    const Result<Installation>& installation = examination.nodes[rank].installation;
    if (!installation || ((*installation).*part.value).empty()) continue;
    tallies[cohort_of(*installation)].add((*installation).*part.value, RankSet::of(rank));
    compared.push_back(rank);
  }
  for (const int rank : compared) {
    ExaminedNode& node = examination.nodes[rank];
    const std::string& own = (*node.installation).*part.value;
    const std::string usual = tallies[cohort_of(*node.installation)].usual();
    if (own == usual) continue;
    node.differs.emplace_back(part.name);
    const std::string text = fmt::format("differs in its {}: '{}', where most nodes have '{}'", part.name, own, usual);
    add_to(examination.remarks, {RemarkLevel::problem, text, part.fix}, RankSet::of(rank));
  }
}

std::vector<Remark> remarks_on(const ExaminedNode& node) {
  if (node.installation) return node.installation->remarks;
  if (node.is_broken) return {{RemarkLevel::problem, node.installation.error(), installed_parts.front().fix}};
  return {{RemarkLevel::advice, "not reached: " + node.installation.error(),
           "try again later, or run 'fabric-check doctor' on the node"}};
}

}  // namespace

Hosts Examination::hosts() const {
  Hosts names;
  for (const ExaminedNode& node : nodes) names.push_back(node.name);
  return names;
}

std::ptrdiff_t Examination::problems() const {
  return std::ranges::count_if(remarks,
                               [](const Group<Remark>& one) { return one.value.level == RemarkLevel::problem; });
}

std::ptrdiff_t Examination::unreached() const {
  return std::ranges::count_if(nodes, [](const ExaminedNode& node) { return !node.installation && !node.is_broken; });
}

Examination compare_installations(std::vector<ExaminedNode> nodes) {
  Examination examination{std::move(nodes)};
  for (const InstalledPart& part : installed_parts) compare_part(part, examination);
  for (int rank = 0; rank < std::ssize(examination.nodes); ++rank) {
    for (const Remark& remark : remarks_on(examination.nodes[rank])) {
      if (remark.level != RemarkLevel::ok) add_to(examination.remarks, remark, RankSet::of(rank));
    }
  }
  std::ranges::stable_sort(examination.remarks, std::greater{},
                           [](const Group<Remark>& one) { return one.value.level; });
  return examination;
}

std::string fingerprint(std::string_view text) {
  return fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string_view>{}(text)));
}

}  // namespace fabric_check
