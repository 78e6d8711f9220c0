// Earlier versions of the stored formats. They are brought up to date here, as they are read, and nowhere else.
#pragma once

#include "core/model/history.hpp"
#include "core/store/result_file.hpp"

namespace fabric_check {

Result<History> history_from_version_1(std::string_view text);
Result<StoredResult> result_from_version_1(std::string_view text);

}  // namespace fabric_check
