#include "core/policy/incidents/incident_words.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

struct SymptomWords {
  std::string_view code;
  const char* state;  // The words that follow "rail 3 is".
  const char* cause;  // Null means a switch.
};

constexpr auto symptom_words = std::to_array<SymptomWords>({
    {"link-down", "down", nullptr},
    {"port-unreachable", "passing no RDMA", nullptr},
    {"large-packets-lost", "losing large packets", "the MTU of a switch"},
    {"port-init", "waiting for a subnet manager", "the subnet manager"},
    {"card-missing", "missing", "a driver or an image that they share"},
    {"pair-unreachable", "failing", nullptr},
    {"switch-suspect", "losing RDMA between switches", "an uplink; 'fabric-check test' lists the possible switches"},
    {"settings-invalid", "unchecked", "a settings file that they share"},
});

const SymptomWords* words_of(const Incident& incident) {
  const auto* const found = std::ranges::find(symptom_words, symptom_of(incident.code), &SymptomWords::code);
  return found == symptom_words.end() ? nullptr : found;
}

std::string likely_cause(const Incident& incident) {
  const SymptomWords* words = words_of(incident);
  if (!incident.common_switch.empty()) return incident.common_switch;
  if (words == nullptr) return "a setting or a part that they share";
  if (words->cause != nullptr) return words->cause;
  const bool is_one_rail =
      incident.places.size() == 1 && !incident.is_on_every_rail && !incident.places.front().empty();
  if (is_one_rail) return "a switch of that rail";
  return incident.code == "link-down" ? "a switch that they share" : "a switch or a filter that they share";
}

}  // namespace

std::string places_text(const Incident& incident) {
  if (incident.is_on_every_rail && incident.places.size() > 1) return "every rail";
  RankSet rails;
  std::vector<std::string> texts;
  for (const std::string& place : incident.places) {
    if (const auto rail = parse_integer<std::uint8_t>(place)) {
      rails.insert(*rail);
    } else if (!place.empty()) {
      texts.push_back(place);
    }
  }
  if (!rails.empty()) texts.insert(texts.begin(), (rails.size() == 1 ? "rail " : "rails ") + rails.text());
  return join(texts, ",");
}

std::string incident_text(const Incident& incident) {
  const SymptomWords* words = words_of(incident);
  const std::string places = places_text(incident);
  const bool are_several = incident.places.size() > 1 && !incident.is_on_every_rail;
  std::string what = places.empty() ? incident.code : fmt::format("{} of {}", incident.code, places);
  if (words != nullptr)
    what = fmt::format("{} {} {}", places.empty() ? "the fabric" : places, are_several ? "are" : "is", words->state);
  return fmt::format("{} on {} of {} nodes; likely cause: {}", what, incident.nodes.size(), incident.identical_nodes,
                     likely_cause(incident));
}

}  // namespace fabric_check
