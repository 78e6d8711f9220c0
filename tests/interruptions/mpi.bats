#!/usr/bin/env bats
# A real MPI job that saves its progress, on four machines with Soft-RoCE, as an ordinary user.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../lab
load ../cluster/checks
load ../fabric/fabric

setup_file() { start_fabric_lab --nodes 4 --rails 1; }
teardown_file() { stop_lab; }

setup() {
  require_mpi mpich
  reset_fabric_lab
  enable_hooks
  lab root scontrol update NodeName=n4 Weight=10
}

has_saved() { (($(cat "$LAB_DIR/progress" 2>/dev/null || echo 0) >= $1)); }
was_told() { grep -qsF -- "$1" "$LAB_DIR/slurm-$job.out"; }

# start_saving_job [SBATCH_OPTION]...: sets job.
start_saving_job() {
  rm -f "$LAB_DIR"/{progress,enough}
  job=$(lab run with-mpi mpich sbatch --parsable -N3 --open-mode=append "$@" --wrap 'srun --mpi=pmi2 --kill-on-bad-exit ring saving')
  wait_until 150 has_saved 15
}

# stops_without_help FAULT WORDS
stops_without_help() {
  start_saving_job
  lab fault "$1" n2 0
  wait_until 120 was_told "$2"
  saved=$(<"$LAB_DIR/progress")
  : >"$LAB_DIR/enough"
  sleep 30
  job_output "$job"
  is "$(<"$LAB_DIR/progress")" "$saved"
  lacks "$(job_output "$job")" "ring ok"
  is "$(job_field "$job" RestartCnt)" 0
}

# finishes_elsewhere FAULT WORDS
finishes_elsewhere() {
  start_saving_job --fabric-check=on_fault=requeue
  lab fault "$1" n2 0
  wait_until 120 was_told "$2"
  saved=$(<"$LAB_DIR/progress")
  wait_until 300 was_told "starting at round $saved"
  : >"$LAB_DIR/enough"
  wait_until 120 job_is "$job" COMPLETED
  job_output "$job"
  has "$(job_output "$job")" "ring ok: 3 ranks"
  is "$(job_field "$job" NodeList)" "n[1,3-4]"
}

lost_link="n2: rxe0:1 has lost its link"
lost_packets="n2: rxe0:1 is Active, but n1 and n3 get no RDMA reply from it"

@test "with no fault it finishes, and hears nothing" {
  start_saving_job --fabric-check=on_fault=requeue
  : >"$LAB_DIR/enough"
  wait_until 120 job_is "$job" COMPLETED
  is "$(job_output "$job")" $'starting at round 0\nring ok: 3 ranks'
}

@test "a lost link is named, and stops the job" { stops_without_help link-down "$lost_link"; }
@test "with on_fault=requeue it finishes on other nodes after a lost link" { finishes_elsewhere link-down "$lost_link"; }
@test "lost packets are put down to their port, and stop the job" { stops_without_help rdma-drop "$lost_packets"; }
@test "with on_fault=requeue it finishes on other nodes after lost packets" { finishes_elsewhere rdma-drop "$lost_packets"; }
