#include "core/step/step_protocol.hpp"

#include <array>

#include "core/base/text.hpp"

namespace fabric_check {

std::string StepRequest::directory(int node_rank) const {
  return job_directory(job) + "." + std::to_string(step) + "." + std::to_string(node_rank);
}

std::vector<std::string> StepRequest::arguments() const {
  return {std::to_string(job),
          std::to_string(step),
          std::to_string(rank),
          std::to_string(nodes),
          script ? "script" : "",
          typed ? "typed" : "",
          items ? "=" + *items : "",
          program,
          config,
          in_image ? "in-image" : ""};
}

std::optional<StepRequest> StepRequest::from_arguments(const std::vector<std::string>& arguments) {
  if (arguments.size() != StepRequest{}.arguments().size()) return std::nullopt;
  const auto job = parse_integer<std::uint32_t>(arguments[0]);
  const auto step = parse_integer<std::uint32_t>(arguments[1]);
  const auto rank = parse_integer<int>(arguments[2]);
  const auto nodes = parse_integer<int>(arguments[3]);
  if (!job || !step || !rank || !nodes || *rank < 0 || *rank >= *nodes) return std::nullopt;
  const auto items = arguments[6].empty() ? std::nullopt : std::optional{arguments[6].substr(1)};
  return StepRequest{*job,
                     *step,
                     *rank,
                     *nodes,
                     !arguments[4].empty(),
                     !arguments[5].empty(),
                     items,
                     arguments[7],
                     arguments[8],
                     !arguments[9].empty()};
}

bool asks_for_pyxis(const Environment& job) {
  constexpr std::array names{"PYXIS_CONTAINER_IMAGE", "PYXIS_CONTAINER_NAME",
                             "SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_image",
                             "SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_name"};
  return std::any_of(names.begin(), names.end(), [&](const char* name) { return !variable_in(job, name).empty(); });
}

std::string encode_directives(const std::vector<Directive>& directives) {
  std::string stream;
  for (const Directive& directive : directives) {
    stream += static_cast<char>(directive.order);
    // A NUL would end the text early for any C caller too.
    for (const std::string* text : {&directive.key, &directive.value})
      stream.append(*text, 0, text->find('\0')) += '\0';
  }
  return stream;
}

std::vector<Directive> take_directives(std::string& stream) {
  std::vector<Directive> directives;
  std::size_t begin = 0;
  while (true) {
    const std::size_t middle = stream.find('\0', begin + 1);
    const std::size_t end = middle == std::string::npos ? middle : stream.find('\0', middle + 1);
    if (end == std::string::npos) break;
    directives.push_back({static_cast<Order>(stream[begin]), stream.substr(begin + 1, middle - begin - 1),
                          stream.substr(middle + 1, end - middle - 1)});
    begin = end + 1;
  }
  stream.erase(0, begin);
  return directives;
}

}  // namespace fabric_check
