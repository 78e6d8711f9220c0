# For tests of the settings of real sites. Each test has a lab of its own, which costs little more than a reset.
# A test that needs a newer Slurm than the oldest supported one has a tag such as slurm:2311.
# shellcheck shell=bash disable=SC2119,SC2120,SC2154
load ../cluster/cluster

setup() { :; }
teardown() { stop_lab; }

# start_site UP_OPTION...: four twins with two InfiniBand rails, and no hooks yet.
start_site() { start_lab --nodes 4 --machine ib-2rail "$@"; }

# enable_hooks [SLURM_CONF_LINE]...
enable_hooks() {
  lab reconfigure "Prolog=$(hook_path prolog)" "Epilog=$(hook_path epilog)" PrologFlags=Alloc "$@"
}

tally() { sort <<<"$1" | uniq -c | awk '{ $1 = $1 } 1' | paste -sd' '; }

# Each takes options for srun. With none, the verdict is the prolog's.
healthy_job_is_ok() {
  run -0 lab run srun --quiet -N4 "$@" printenv FABRIC_CHECK_VERDICT FABRIC_CHECK_FABRIC
  is "$(tally "$output")" "4 ib 4 ok"
}

dead_rail_is_corrected() {
  lab fault rdma-drop n3 0
  run -0 --separate-stderr lab run srun --quiet -N4 "$@" printenv FABRIC_CHECK_VERDICT MV2_IBA_HCA
  is "$(tally "$output")" "4 corrected 4 mlx5_1"
  has "$stderr" "n3: mlx5_0:1 is Active"
  wait_until 30 nothing_runs
  lab heal
}

# Only its peers can tell that n1 is dead. Sets job.
dead_node_is_drained() {
  lab fault rdma-drop n1 all
  # Dynamic nodes are in no fixed order, so n1 needs this to be picked.
  lab root scontrol update NodeName=n4 Weight=100
  job=$(submit -N3 --wrap "$mark; srun sh -c '$mark'")
  wait_until 60 logged "job $job: requeued the job"
  is "$(drained_nodes)" n1
  has "$(node_reason n1)" "fabric-check: port-unreachable"
}

job_runs_again_elsewhere() {
  wait_until 60 job_is "$job" COMPLETED
  is "$(nodes_marked)" "n2 n3 n4"
  is "$(job_field "$job" RestartCnt)" 1
}

job_completes_elsewhere() {
  job_runs_again_elsewhere
  is "$(job_output "$job" | wc -l)" 1
  has "$(job_output "$job")" "refused and requeued: n1: "
}

# The option goes first, because it would only repeat the prolog's verdict.
checks_and_drains() {
  healthy_job_is_ok --fabric-check
  enable_hooks
  healthy_job_is_ok
  dead_node_is_drained
}

second_port=/sys/class/infiniband/mlx5_1/ports/1

# add_to_counter NODE COUNTER AMOUNT, of the second rail's port.
# shellcheck disable=SC2016
add_to_counter() { lab on "$1" sh -c 'echo $(($(cat "$0") + $1)) >"$0"' "$second_port/counters/$2" "$3"; }
