// forward_data NODES SOCKET TEXT: one call of slurm_forward_data, as the product declares it. Prints the list it
// leaves.
#include <cstdio>
#include <cstring>

#include "spank/slurm/library.hpp"

int main(int count, char** words) {
  if (count != 4) return 2;
  slurm_init(nullptr);
  char* nodes = slurm_xstrdup(words[1]);
  const int status = slurm_forward_data(&nodes, words[2], std::strlen(words[3]), words[3]);
  std::puts(nodes);
  slurm_xfree(reinterpret_cast<void**>(&nodes));
  return status == SLURM_SUCCESS ? 0 : 1;
}
