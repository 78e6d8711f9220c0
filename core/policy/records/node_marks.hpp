// A node's marks follow from its ports' records. It writes them to its Comment, and only when they change.
#pragma once

#include "core/model/history.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// What the node's Comment should say.
Marks marks_of(const History& history);

// It cannot carry a job in full, or cannot be relied on to.
bool is_sick(const History& history);
// Whether the Comment may say something else.
bool has_news(const History& history);

// The site's text stays, and so do the marks that others have put there.
std::string with_own_marks(const std::string& comment, const Marks& own);

// The history with the faults and findings that these marks show. That is all that a node gets back of a history that
// it has lost.
History with_marks(History history, const Marks& marks);

// The history once it agrees with Slurm on whether the node is drained.
History in_step_with(History history, const PoolNode& node, std::int64_t now);

// What a job's owner should hear of: a link of the job's that dropped, or had more errors than a healthy one.
Marks mid_run_events(const std::vector<CounterEvent>& risen, const std::vector<std::string>& usable, std::int64_t now);
History with_events(History history, const Marks& events, const std::string& job);

// Slurm lets nobody change a job that has ended, so a node keeps what its end is put down to.
History with_answer(History history, const Marks& answer, std::uint32_t job);

}  // namespace fabric_check
