// The --json output, as docs/fabric-check.schema.json describes it.
#pragma once

#include <string>

#include "core/base/host_list.hpp"
#include "core/policy/notice.hpp"
#include "core/policy/testing/node_tests.hpp"
#include "core/report/likely_causes.hpp"
#include "core/report/recorded_job.hpp"
#include "core/store/result_file.hpp"

namespace fabric_check {

std::string verdict_json(const Verdict& verdict, const Hosts& hosts);
// The same, with the job, the time and what happened while it ran.
// `source` says where it was kept.
std::string result_json(const StoredResult& result, const Hosts& hosts, std::string_view source = "node",
                        const std::optional<RecordedAnswer>& answer = {});
std::string explanation_json(const Verdict& verdict, const Hosts& hosts, const Explanation& explanation);
std::string test_json(const TestResults& results, std::int64_t time);
// On one line.
std::string notice_json(const Notice& notice, Mode mode, std::optional<std::uint32_t> job, std::int64_t time);

}  // namespace fabric_check
