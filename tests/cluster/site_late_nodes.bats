#!/usr/bin/env bats
# Prologs that do not start together, on four twins with two rails.
# shellcheck disable=SC2016,SC2030,SC2031,SC2119,SC2154
load admin

start_checked_site() {
  start_site --prolog "$@"
  job_gives ok -N4
}

show_result='srun printenv FABRIC_CHECK_VERDICT MV2_IBA_HCA >seen'
seen() { tally "$(<"$LAB_DIR/seen")"; }

# The others have given up on their first round by then. The long timeout is for a busy machine.
@test "a prolog that is slow on one node costs no warning and no correction, and hides no fault" {
  start_checked_site
  settings 'timeout = "30s"'
  before_prolog n2 'sleep 15'
  job=$(submit -N4 --wrap 'srun printenv FABRIC_CHECK_VERDICT >seen')
  wait_until 60 job_is "$job" COMPLETED
  is "$(seen)$(job_output "$job")" "4 ok"

  lab fault rdma-drop n3 0
  job=$(submit -N4 --wrap "$show_result")
  wait_until 60 job_is "$job" COMPLETED
  is "$(seen)" "4 corrected 4 mlx5_1"

  lab heal
  lab fault link-down n2 all
  job=$(submit -N4 --no-requeue --wrap "$mark")
  wait_until 60 is_requeued "$job"
  is "$(nodes_marked) $(drained_nodes)" " n2"
}

@test "a node that comes after the verdict waits for nobody, is corrected, and judges itself" {
  start_checked_site
  lab fault rdma-drop n3 0
  gate_prolog n1
  job=$(submit -N4 --wrap "$show_result")
  wait_until 60 logged "job $job: corrected"
  # It would now wait for longer than this test does.
  echo 'timeout = "55s"' | configure n1
  open_gate
  wait_until 30 job_is "$job" COMPLETED
  is "$(seen)" "4 corrected 4 mlx5_1"
  has "$(job_output "$job")" "n1: did not answer"
  wait_until 30 nothing_left

  lab heal
  rm "$LAB_DIR/gate-open"
  lab fault link-down n1 all
  job=$(submit -N4 --wrap "$mark")
  wait_until 60 logged "job $job: unknown"
  open_gate
  wait_until 30 is_requeued "$job"
  is "$(nodes_marked) $(drained_nodes)" " n1"
}

@test "nodes that come after the first has given up check the job without it" {
  start_checked_site
  settings 'timeout = "55s"'
  echo 'timeout = "15s"' | configure n1
  lab fault link-down n4 all
  for node in n2 n3 n4; do gate_prolog "$node"; done
  job=$(submit -N4 --wrap "srun sh -c '$mark'")
  wait_until 30 logged "job $job: unknown"
  open_gate
  wait_until 20 is_requeued "$job"
  is "$(drained_nodes)" n4
}

@test "a job with --no-requeue is kept though its script's node is late" {
  start_checked_site
  lab fault link-down n3 all
  gate_prolog n1
  job=$(submit -N4 --no-requeue --wrap "$mark")
  wait_until 60 logged "job $job: requeued"
  open_gate
  wait_until 30 job_is "$job" PENDING
  is "$(nodes_marked) $(drained_nodes)" " n3"
}

@test "it fails if a late node finds a fault after the script has begun" {
  start_checked_site --conf PrologFlags=Alloc
  gate_prolog n4
  lab fault link-down n4 all
  job=$(submit -N4 --no-requeue --wrap 'touch begun; sleep 600')
  wait_until 60 test -e "$LAB_DIR/begun"
  open_gate
  wait_until 30 job_is "$job" FAILED
}

@test "a node with no link judges itself if too few others come" {
  start_checked_site
  for late in n1 'n1 n2'; do
    rm -f "$LAB_DIR/gate-open"
    for node in $late; do gate_prolog "$node"; done
    lab fault link-down n3 all
    job=$(submit -w "${late// /,},n3" --wrap "$mark")
    wait_until 60 logged "job $job: requeued"
    lab run scancel "$job"
    open_gate
    wait_until 60 job_is "$job" CANCELLED
    is "$(nodes_marked) $(drained_nodes)" " n3"
    lab heal
    wait_until 60 comes_back n3
  done
}

@test "under Serial, two jobs whose prologs run in opposite order are both checked" {
  start_checked_site --conf PrologFlags=Alloc,Serial
  settings 'timeout = "55s"'
  # Slurm's order cannot be chosen, so n2 swaps the two jobs itself.
  first=$(submit --hold -w 'n[1-2]' --wrap 'srun printenv FABRIC_CHECK_VERDICT >>seen')
  second=$(submit --hold -w 'n[1-2]' --wrap 'srun printenv FABRIC_CHECK_VERDICT >>seen')
  before_prolog n2 "case \$SLURM_JOB_ID in $first) SLURM_JOB_ID=$second ;; $second) SLURM_JOB_ID=$first ;; esac"
  lab run scontrol release "$first,$second"
  for job in "$first" "$second"; do wait_until 30 job_is "$job" COMPLETED; done
  is "$(seen)$(job_output "$first")$(job_output "$second")" "4 ok"
  lacks "$(all_logs)" "did not answer"
}

@test "under Serial, a check that outlasts its prolog still corrects and refuses" {
  start_checked_site --conf PrologFlags=Alloc,Serial
  dead_rail_is_corrected
  lab root fabric-check test 'n[1-4]'
  dead_node_is_drained
  job_completes_elsewhere
  wait_until 30 nothing_left
}
