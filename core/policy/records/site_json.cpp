#include "core/policy/records/site_json.hpp"

#include <nlohmann/json.hpp>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

using SiteJson = nlohmann::ordered_json;

constexpr const char* own_member = "fabric-check";

SiteJson site_json(std::string_view text) { return SiteJson::parse(text, nullptr, false); }

std::string json_text(const SiteJson& json) { return json.dump(-1, ' ', true, SiteJson::error_handler_t::replace); }

std::string addition_to(const SiteJson& site, const std::string& own) {
  const std::string element = json_text({{own_member, own}});
  return (site.empty() ? "" : ",") + (site.is_array() ? element : element.substr(1, element.size() - 2));
}

}  // namespace

std::optional<std::string> inside_json(const SharedComment& comment) {
  const SiteJson site = site_json(comment.site);
  if (!site.is_structured()) return std::nullopt;
  return std::string{comment.site}.insert(comment.site.find_last_of("}]"), addition_to(site, comment.own));
}

std::optional<SharedComment> out_of_json(std::string_view text) {
  if (text.find("\"fabric-check\"") == std::string::npos) return std::nullopt;
  SiteJson site = site_json(text);
  const auto holds_ours = [](const SiteJson& one) { return one.contains(own_member) && one[own_member].is_string(); };
  std::string own;
  if (holds_ours(site)) {
    own = site[own_member];
    site.erase(own_member);
  } else if (const auto element = std::find_if(site.begin(), site.end(), holds_ours);
             site.is_array() && element != site.end()) {
    own = (*element)[own_member];
    site.erase(element);
  } else {
    return std::nullopt;
  }
  // Keep the site's text byte for byte, unless the site's program has reformatted our part of the JSON.
  const std::string added = addition_to(site, own);
  std::string rest{text};
  if (const std::size_t start = rest.rfind(added); start != std::string::npos) rest.erase(start, added.size());
  return SharedComment{site_json(rest) == site ? rest : json_text(site), own};
}

}  // namespace fabric_check
