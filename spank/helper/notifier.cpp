#include "spank/helper/notifier.hpp"

#include <unistd.h>

#include <csignal>
#include <mutex>

#include "core/base/system/process.hpp"
#include "core/base/text.hpp"
#include "core/report/json.hpp"
#include "spank/helper/process_context.hpp"
#include "spank/helper/site_program.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {
namespace {

constexpr std::chrono::seconds notify_patience{60};
constexpr std::chrono::seconds held_notify_patience{5};
constexpr std::size_t most_notice_text_bytes = 16 << 10;

struct HeldNotices {
  std::mutex mutex;
  std::optional<std::vector<std::pair<std::string, std::string>>> programs_and_events;
};

HeldNotices& held_notices() {
  static HeldNotices held;
  return held;
}

bool tell_program(const std::string& program, const std::string& event, Duration patience) {
  const Result<> ran = run_site_program(program, event + "\n", site_program_environment(), Clock::now() + patience);
  if (!ran) log_decision("notify: " + program + ": " + ran.error() + "; the event was " + event);
  return ran.has_value();
}

}  // namespace

void hold_notices() {
  const std::lock_guard guard{held_notices().mutex};
  held_notices().programs_and_events.emplace();
}

void send_held_notices() {
  const std::lock_guard guard{held_notices().mutex};
  for (const auto& [program, event] : held_notices().programs_and_events.value())
    tell_program(program, event, held_notify_patience);
}

void send_notice(const Config& config, const Notice& notice, std::optional<std::uint32_t> job) {
  if (config.notify.empty()) return;
  Notice brief = notice;
  for (std::string* text : {&brief.nodes, &brief.part, &brief.message})
    text->resize(std::min(text->size(), most_notice_text_bytes));
  const std::string event = notice_json(brief, config.mode, job, seconds_since_epoch());
  if (const std::lock_guard guard{held_notices().mutex}; held_notices().programs_and_events) {
    held_notices().programs_and_events->emplace_back(config.notify, event);
    return;
  }
  const Result<> started = spawn_detached({own_executable(), "internal-notify", config.notify, event},
                                          environment_entries(site_program_environment()));
  if (!started) log_decision("notify: " + started.error());
}

Exit run_notifier(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2) throw std::runtime_error("internal-notify takes a program and an event");
  signal(SIGPIPE, SIG_DFL);
  return tell_program(arguments[0], arguments[1], notify_patience) ? Exit::usable : Exit::failed;
}

}  // namespace fabric_check
