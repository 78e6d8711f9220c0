#include "core/watch/news.hpp"

#include <fmt/format.h>

#include "core/checks/job/job.hpp"
#include "core/policy/records/job_marks.hpp"
#include "core/watch/causes.hpp"

namespace fabric_check {
namespace {

// A link that flaps must not fill the log.
constexpr int most_told_drops = 5;
constexpr std::size_t most_told_returns = 8;

Finding link_loss(const PortRun& port) {
  Finding finding = dropped_link(port.port, 1, false);
  finding.message = port.port + " has lost its link";
  if (port.use == Use::unused) finding.message += ", but the job does not have it open";
  if (port.drops >= most_told_drops)
    finding.message += fmt::format("; that makes {} times, and no more are told", port.drops);
  return finding;
}

std::string link_return(const PortRun& port) {
  return fmt::format("{} has its link back, after {}", port.port,
                     port.seconds_out == 0 ? "a moment" : fmt::format("{} s", port.seconds_out));
}

class Gathering {
 public:
  Gathering(const Course& told, const Course& now) : told_(told), now_(now) {}

  News news() && {
    for (const auto& [rank, node] : now_.nodes) {
      for (const PortRun& port : node.ports) add_port(rank, port);
    }
    for (std::size_t index = 0; index < now_.echo_losses.size(); ++index)
      add_echo_loss(now_.echo_losses[index], index < told_.echo_losses.size() ? &told_.echo_losses[index] : nullptr);

    News news{.lines = plain_lines(earlier_returns_), .faults = faults_};
    for (const std::string& line : finding_lines(faults_, now_.hosts, {})) {
      if (!line.starts_with(remedy_lead)) news.lines.push_back(line);
    }
    append(news.lines, plain_lines(returns_));
    return news;
  }

 private:
  void add_port(int rank, const PortRun& port) {
    const PortRun* known = told_.port_of(rank, port.port);
    const PortRun before = known == nullptr ? PortRun{} : *known;
    const RankSet node = RankSet::of(rank);
    const bool has_dropped = port.drops > before.drops;
    if (before.is_down && (has_dropped || !port.is_down) && before.drops <= most_told_drops)
      add_to(earlier_returns_, link_return(port), node);
    if (has_dropped && before.drops < most_told_drops) {
      add_to(faults_, link_loss(port), node);
      if (!port.is_down) add_to(returns_, link_return(port), node);
    }
    if (port.has_many_errors && !before.has_many_errors) add_to(faults_, risen_errors(port.port, port.errors), node);
  }

  void add_echo_loss(const EchoLoss& loss, const EchoLoss* before) {
    if (before == nullptr) {
      Group<Finding> fault = loss.cause();
      fault.value.severity = Severity::warning;
      add_to(faults_, fault.value, fault.ranks);
    }
    if (!loss.ended || (before != nullptr && before->ended)) return;
    const auto out = std::chrono::round<std::chrono::seconds>(*loss.ended - loss.since);
    add_to(returns_,
           fmt::format("{} gets RDMA replies again, after about {} s",
                       loss.finding.port.empty() ? "it" : loss.finding.port, out.count()),
           RankSet::of(loss.rank));
  }

  [[nodiscard]] Lines plain_lines(const Grouped<std::string>& texts) const {
    Lines lines;
    for (const auto& [text, ranks] : texts) {
      if (lines.size() < most_told_returns) lines.push_back(host_text(now_.hosts, ranks) + ": " + printable(text));
    }
    if (texts.size() > lines.size()) lines.push_back(fmt::format("likewise {} more", texts.size() - lines.size()));
    return lines;
  }

  const Course& told_;
  const Course& now_;
  Grouped<std::string> earlier_returns_;  // The ends of losses that were reported earlier.
  Grouped<Finding> faults_;
  Grouped<std::string> returns_;
};

}  // namespace

News news_between(const Course& told, const Course& now) { return Gathering{told, now}.news(); }

Marks event_marks(const News& news, const Hosts& hosts, std::int64_t now) {
  Marks events = marks_for(marks::event, news.faults, hosts, now);
  for (Mark& event : events) {
    if (event.code == checks::link_dropped.code) event.code = checks::link_down.code;
    if (event.code == checks::errors_rose.code) event.code = checks::link_errors.code;
  }
  return events;
}

}  // namespace fabric_check
