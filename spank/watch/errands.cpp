#include "spank/watch/errands.hpp"

#include <csignal>

namespace fabric_check {

void Errands::start(const Work& work, Time deadline, Then then) {
  // A requeue brings SIGTERM to all of the step's processes, and must not stop half-way for that.
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  Result<Child> child = Child::fork([&] {
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
    return work();
  });
  const Time due = child ? deadline : Time{};
  running_.push_back({std::move(child), due, std::move(then)});
}

void Errands::tend() {
  constexpr std::chrono::seconds exit_patience{1};
  for (auto errand = running_.begin(); errand != running_.end();) {
    std::optional<std::string> piece;
    while (errand->child && (piece = errand->child->read_some(Clock::now())) && !piece->empty())
      errand->output += *piece;
    if (!piece && Clock::now() < errand->deadline) {
      ++errand;
      continue;
    }
    const bool has_succeeded = piece && errand->child->wait(Clock::now() + exit_patience);
    const std::optional<std::string> output = has_succeeded ? std::optional{errand->output} : std::nullopt;
    const Then then = errand->then;
    errand = running_.erase(errand);
    then(output);
  }
}

std::vector<int> Errands::fds() const {
  std::vector<int> found;
  for (const Errand& errand : running_) found.push_back(errand.child ? errand.child->fd() : -1);
  return found;
}

Time Errands::next_deadline() const {
  Time next = Time::max();
  for (const Errand& errand : running_) next = std::min(next, errand.deadline);
  return next;
}

}  // namespace fabric_check
