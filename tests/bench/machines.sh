# Benchmarks on two VMs with two rails of Soft-RoCE.
# shellcheck shell=bash disable=SC2154

bench_healthy() {
  local job checked mpi plain
  lab up --vm --nodes 2 --prefix "$prefix"
  job=$(allocate 2)
  read -r checked mpi plain < <(in_turns "lab run" 11 1 "srun --jobid=$job --fabric-check true" \
    "with-mpi mpich srun --jobid=$job --mpi=pmi2 ring minimal" "srun --jobid=$job true")
  gives_verdict ok --jobid="$job" --fabric-check
  row "time added on two VMs, against a minimal MPI job's" "$checked" "$mpi" 0.5 "$plain"
  helper_memory 2
}

bench_dead_rail() {
  local job checked intel
  lab up --vm --nodes 2 --prefix "$prefix"
  job=$(allocate 2)
  lab fault rdma-drop n2
  read -r checked intel < <(in_turns "lab run" 3 1 --ignore-failure "srun --jobid=$job --fabric-check true" \
    "with-mpi intel srun --jobid=$job --mpi=pmi2 --kill-on-bad-exit ring minimal")
  gives_verdict corrected --jobid="$job" --fabric-check
  row "verdict on a dead rail, against Intel MPI's abort" "$checked" "$intel" 0.2
}
