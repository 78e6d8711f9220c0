#include "core/stacks/frame/job_variables.hpp"

#include "core/base/text.hpp"

namespace fabric_check {

std::optional<std::string_view> JobVariables::get(std::string_view name) const {
  const auto changed = changes_.find(name);
  if (changed != changes_.end() && changed->second.value) return changed->second.value;
  if (const auto given = job_.find(name); given != job_.end() && changed == changes_.end()) return given->second;
  if (const auto saved = files_.values.find(name); saved != files_.values.end()) return saved->second.value;
  return std::nullopt;
}

const std::string* JobVariables::why_unknown(std::string_view name) const {
  for (const auto& [prefix, why] : files_.unknown) {
    if (name.starts_with(prefix)) return &why;
  }
  return nullptr;
}

std::string JobVariables::setting(std::string_view name) const {
  constexpr std::size_t longest = 200;
  const auto saved = files_.values.find(name);
  const bool from_file = saved != files_.values.end() && !job_.contains(name);
  return std::string{name} + "=" + printable(text(name), longest) +
         (from_file ? " in " + printable(saved->second.path, longest) : "");
}

std::string JobVariables::basis(std::string_view name) const {
  const std::string doubt = is_known(name) ? "" : ", as far as is known (" + printable(*why_unknown(name)) + ")";
  if (!get(name)) return "by default" + doubt;
  return "by " + setting(name) + (job_.contains(name) ? " in the environment" : "") + doubt;
}

void JobVariables::set(std::string_view name, const std::string& value, const Reason& reason) {
  const auto earlier = changes_.find(name);
  const bool follows_fault = earlier != changes_.end() && !earlier->second.routine;
  if (reason.routine && !is_known(name) && !follows_fault) return;
  const auto given = job_.find(name);
  const auto saved = files_.values.find(name);
  const Change change{.name = std::string{name},
                      .old_value = given == job_.end() ? std::nullopt : std::optional{given->second},
                      .value = value.empty() ? std::nullopt : std::optional{value},
                      .reason = reason.routine && follows_fault ? earlier->second.reason : reason.text,
                      .routine = reason.routine && !follows_fault,
                      .tidying = reason.routine && reason.tidying && !follows_fault,
                      .outranks_file = given == job_.end() && saved != files_.values.end()};
  changes_.erase(change.name);
  const bool file_has_it = !change.old_value && saved != files_.values.end() && saved->second.value == value;
  if (change.value != change.old_value && !file_has_it) changes_.emplace(change.name, change);
}

std::vector<Change> JobVariables::changes() const {
  std::vector<Change> list;
  list.reserve(changes_.size());
  for (const auto& [name, change] : changes_) list.push_back(change);
  return list;
}

}  // namespace fabric_check
