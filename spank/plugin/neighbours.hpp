// Another plugin's task_init may move a task into a container, as pyxis's does, before ours runs or after.
#pragma once

namespace fabric_check {

// Which other plugins have that hook. They are called in the order in which they were loaded.
struct Neighbours {
  bool before = false;
  bool after = false;
};
Neighbours find_neighbours();

}  // namespace fabric_check
