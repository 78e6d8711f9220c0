// What the checks of a job's image, and of its run, share.
#pragma once

#include "core/checks/check.hpp"

namespace fabric_check {

inline constexpr const char* falls_back_to_tcp = "so MPI and NCCL will fail or fall back to TCP";

Finding overridden_correction(const std::string& name, const std::string& value);
// A finding about the image is printed only once for each job. A user can turn it off with FABRIC_CHECK_SLOW_PATH=ok.
inline bool is_about_image(const Finding& finding) { return finding.code.starts_with("image-"); }

Finding dropped_link(const std::string& port, std::uint64_t drops, bool is_down);
// `counters` is such as "symbol_error +300".
Finding risen_errors(const std::string& port, const std::string& counters);
// `setting` is empty if none is known.
Finding traffic_over_tcp(std::uint64_t tcp_bytes, Fabric fabric, const std::string& setting);

}  // namespace fabric_check
