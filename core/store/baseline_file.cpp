#include "core/store/baseline_file.hpp"

#include "core/base/codec.hpp"

namespace fabric_check {

Result<Baseline> read_baseline_file(const std::string& path) {
  constexpr std::size_t max_baseline_bytes = 1 << 20;
  return read_file(path, max_baseline_bytes).and_then([](const std::string& text) {
    return decode_versioned<Baseline>(text, baseline_version);
  });
}

Result<> write_baseline_file(const std::string& path, const Baseline& baseline) {
  return replace_file(path, encode_versioned(baseline, baseline_version), 0644);
}

}  // namespace fabric_check
