// Passes large messages round a ring of ranks, checks every word, and prints "ring ok: N ranks" once.
// With the argument "long" it moves 48 MiB each way. With "saving" it goes on until there is a file "enough", and a
// later run resumes at the round that it has saved. With any other it only starts, sums and ends: the least that an
// MPI job can do.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { words = 64 * 1024, rounds = 4, long_rounds = 192 };

static int word_from(int rank, int round, int index) { return (rank * rounds + round) * words + index; }

// Gives how many words came wrong.
static int pass_round(int rank, int size, int round) {
  static int sent[words];
  static int received[words];
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  for (int i = 0; i < words; ++i) {
    sent[i] = word_from(rank, round, i);
  }
  MPI_Sendrecv(sent, words, MPI_INT, next, round, received, words, MPI_INT, previous, round, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  int wrong = 0;
  for (int i = 0; i < words; ++i) {
    wrong += received[i] != word_from(previous, round, i);
  }
  return wrong;
}

static int saved_round(void) {
  char text[16] = "";
  FILE* file = fopen("progress", "r");
  if (file == NULL) return 0;
  const int round = fgets(text, sizeof text, file) == NULL ? 0 : (int)strtol(text, NULL, 10);
  fclose(file);
  return round;
}

static void save_round(int round) {
  FILE* file = fopen("progress.new", "w");
  if (file == NULL) return;
  fprintf(file, "%d\n", round);
  fclose(file);
  rename("progress.new", "progress");
}

static int pass_rounds_until_enough(int rank, int size) {
  int round = rank == 0 ? saved_round() : 0;
  if (rank == 0) printf("starting at round %d\n", round);
  fflush(stdout);
  int wrong = 0;
  while (MPI_Bcast(&round, 1, MPI_INT, 0, MPI_COMM_WORLD) == MPI_SUCCESS && round >= 0) {
    wrong += pass_round(rank, size, round % long_rounds);
    if (rank == 0) save_round(++round);
    if (rank == 0 && access("enough", F_OK) == 0) round = -1;
    sleep(1);
  }
  return wrong;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  int count = rounds;
  if (argc > 1) count = strcmp(argv[1], "long") == 0 ? long_rounds : 0;
  int wrong = argc > 1 && strcmp(argv[1], "saving") == 0 ? pass_rounds_until_enough(rank, size) : 0;
  for (int round = 0; round < count; ++round) {
    wrong += pass_round(rank, size, round);
  }

  int all_wrong = 0;
  MPI_Allreduce(&wrong, &all_wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0 && all_wrong == 0) {
    printf("ring ok: %d ranks\n", size);
  } else if (rank == 0) {
    printf("ring failed: %d wrong words\n", all_wrong);
  }
  MPI_Finalize();
  return all_wrong != 0;
}
