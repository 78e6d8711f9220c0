// What `doctor` has to say.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/base/fields.hpp"

namespace fabric_check {

enum class RemarkLevel { ok, advice, problem };
constexpr auto names_of(RemarkLevel /*tag*/) { return std::array{"ok", "advice", "problem"}; }

struct Remark {
  RemarkLevel level = RemarkLevel::ok;
  std::string text;
  std::string fix;
  FABRIC_CHECK_FIELDS(Remark, level, text, fix);
};

struct Remarks {
  std::vector<Remark> all;

  void fine(std::string text) { all.push_back({RemarkLevel::ok, std::move(text)}); }
  void advise(std::string text, std::string fix) {
    all.push_back({RemarkLevel::advice, std::move(text), std::move(fix)});
  }
  void problem(std::string text, std::string fix) {
    all.push_back({RemarkLevel::problem, std::move(text), std::move(fix)});
  }
};

}  // namespace fabric_check
