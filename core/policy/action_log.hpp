// A log, in words, of what was done at the controller. It has a mutex because an abandoned thread may still add to it.
#pragma once

#include <functional>
#include <mutex>

#include "core/base/system/files.hpp"
#include "core/model/verdict.hpp"

namespace fabric_check {

class ActionLog {
 public:
  explicit ActionLog(std::function<void(const std::string&)> log) : log_(std::move(log)) {}

  void record(const std::string& action) {
    log_(action);
    const std::lock_guard guard{mutex_};
    actions_.push_back(action);
  }

  // Keeps the rulings so far, so that they still count if the thread that makes them is abandoned.
  void set_rulings(Grouped<Ruling> rulings) {
    const std::lock_guard guard{mutex_};
    rulings_ = std::move(rulings);
  }

  void set_requeue(Requeue requeue, std::string job_notes) {
    const std::lock_guard guard{mutex_};
    requeue_ = std::move(requeue);
    job_notes_ = std::move(job_notes);
  }

  // Returns whether the call succeeded. If the call failed, its error is recorded.
  bool succeeded(const Result<>& result) {
    if (!result) record(result.error());
    return result.has_value();
  }

  [[nodiscard]] Verdict added_to(Verdict verdict) {
    const std::lock_guard guard{mutex_};
    verdict.actions = actions_;
    verdict.rulings = rulings_;
    verdict.requeue = requeue_;
    verdict.job_notes = job_notes_;
    return verdict;
  }

 private:
  std::function<void(const std::string&)> log_;
  std::mutex mutex_;
  std::vector<std::string> actions_;
  Grouped<Ruling> rulings_;
  std::optional<Requeue> requeue_;
  std::string job_notes_;
};

}  // namespace fabric_check
