#include "spank/step/advice_given.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>

#include "core/base/system/fd.hpp"
#include "core/checks/job/job.hpp"

namespace fabric_check {
namespace {

// Makes a note of it too.
bool was_told(const StepFacts& step, const std::string& text) {
  const std::size_t mark = std::hash<std::string>{}(variable_in(step.given, restart_variable) + " " + text);
  const std::string path = fmt::format("{}/told.{:x}", job_directory(step.request.job), mark);
  const Fd first{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  return !first && errno == EEXIST;
}

}  // namespace

std::vector<Directive> without_lines_already_told(const StepFacts& step, std::vector<Directive> lines) {
  // A script tells its steps what it has shown.
  if (step.request.typed || step.request.script || step.options.verbose || step.options.full) return lines;
  std::vector<Directive> news;
  bool is_known = false;
  for (Directive& line : lines) {
    // An indented line goes with the one before it.
    if (!line.value.starts_with(' ')) is_known = was_told(step, line.value);
    if (!is_known) news.push_back(std::move(line));
  }
  return news;
}

void drop_advice_already_given(const StepFacts& step, Verdict& verdict) {
  std::erase_if(verdict.findings, [&](const Group<Finding>& group) {
    if (!checks::slow_path.made(group.value) && !is_about_image(group.value)) return false;
    return was_told(step, group.value.message) && !step.options.verbose;
  });
}

}  // namespace fabric_check
