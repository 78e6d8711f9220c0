// A node's marks are derived from its ports' records. The node writes the marks to its Comment only when they change.
#pragma once

#include "core/model/history.hpp"
#include "core/policy/pool_node.hpp"

namespace fabric_check {

// Whether the mark tells of something that has happened, and not of the node's state now.
bool is_past(const Mark& mark);

// What the node's Comment should say.
Marks marks_of(const History& history);

// Whether the node cannot carry a job in full, or cannot be relied on to do so.
bool is_impaired(const History& history);
// Whether the node's marks differ from the marks that it last wrote to its Comment.
bool has_news(const History& history);

// Replaces the node's own marks in the comment. The site's text stays, and so do the marks that other nodes put there.
std::string with_own_marks(const std::string& comment, const Marks& own);

// The events that a job's owner should hear of: one of the job's links dropped, or had more errors than a healthy link.
Marks mid_run_events(const std::vector<CounterEvent>& risen, const std::vector<std::string>& usable, std::int64_t now);
History with_events(History history, const Marks& events, const std::string& job);

// Slurm lets nobody change a job that has ended, so the node keeps the marks that explain the job's end.
History with_answer(History history, const Marks& answer, std::uint32_t job);

}  // namespace fabric_check
