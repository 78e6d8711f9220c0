// What all --json output shares.
#pragma once

#include <nlohmann/json.hpp>

namespace fabric_check {

using Document = nlohmann::ordered_json;

// ASCII, whatever a device said.
inline std::string document_text(const Document& document) {
  return document.dump(2, ' ', true, Document::error_handler_t::replace);
}

}  // namespace fabric_check
