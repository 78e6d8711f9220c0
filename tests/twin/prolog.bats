#!/usr/bin/env bats
# The prolog, the epilog and the health check, on four nodes with one rail each.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../lab
load ../fabric/fabric

setup_file() { start_lab --machine soft-roce --nodes 4 --rails 1 --prolog; }
teardown_file() { stop_lab; }
setup() { reset_fabric_lab; }

health() { lab on "$1" "$LAB_PREFIX/libexec/fabric-check/health" </dev/null; }

@test "an unreachable node alone is drained, the job completes elsewhere, and the node returns on probation" {
  lab fault rdma-drop n1
  job=$(submit -N3 --wrap 'echo "$SLURM_JOB_NODELIST" >>started')
  wait_until 180 job_is "$job" COMPLETED
  [ "$(cat "$LAB_DIR/started")" = "n[2-4]" ]
  [ "$(drained_nodes)" = n1 ]
  [ "$(node_reason n1)" = "fabric-check: port-unreachable rxe0:1: observed no reply, expected a reply at full MTU" ]
  [[ $(job_field "$job" admin_comment) == "fabric-check: refusal 1: n1: rxe0:1 is Active"* ]]

  for _ in 1 2 3; do health n1; done
  [ "$(drained_nodes)" = n1 ]
  # While it fails its test against the idle nodes, the end of probation does not bring it back.
  configure_nodes 'probation = "1s"'
  health n1
  [ "$(drained_nodes)" = n1 ]
  lab heal
  sleep 1
  health n1
  [ -z "$(drained_nodes)" ]
}

@test "a link that goes down drains its node, health resumes it, and an administrator's drain stays" {
  lab run srun -Q -N2 -w n1,n2 true
  lab root scontrol update NodeName=n2 State=DRAIN Reason="bad fan"
  lab fault link-down n1
  job=$(submit -N2 -w n1,n3 --wrap true)
  wait_until 120 was_refused "$job"
  lab root scancel "$job"
  [[ $(node_reason n1) == "fabric-check: link-down rxe0:1: observed Down"*", expected Active" ]]
  lab fault link-down n2
  health n2
  lab heal
  for _ in 1 2; do health n1; done
  [ "$(drained_nodes)" = "n1 n2" ]
  health n1
  for _ in 1 2 3; do health n2; done
  [[ $(drained_nodes) == n2 && $(node_reason n2) == "bad fan" ]]
}

@test "with all RDMA dropped, no node is drained and none of 20 queued jobs is lost" {
  lab run srun -N4 true # Without an earlier echo, the jobs would run on TCP.
  lab fault rdma-drop all
  jobs=()
  for _ in {1..20}; do jobs+=("$(submit -N4 --exclusive --wrap 'touch ran')"); done
  wait_until 180 was_refused "${jobs[0]}"
  wait_until 180 was_refused "${jobs[1]}"
  [[ -z $(drained_nodes) && ! -e $LAB_DIR/ran ]]
  [ "$(lab root squeue --noheader --format=%A | wc -l)" = 20 ]
  # A node that is repaired in the middle of a check, and later than the others, would be drained.
  lab root scontrol update PartitionName=lab State=DOWN
  lab root scancel "${jobs[@]:1}"
  wait_until 60 nothing_runs
  lab heal
  lab root scontrol update PartitionName=lab State=UP
  wait_until 180 job_is "${jobs[0]}" COMPLETED
}

@test "links that are down on more nodes than the budget are an incident, and fewer are drained within it" {
  configure_nodes 'max_drained = 1' '[[nodes]]' 'hosts = "n[1-4]"' 'expect = { fabric = "roce" }'
  lab fault link-down all
  job=$(submit -N4 --wrap true)
  wait_until 120 was_refused "$job"
  lab root scancel "$job"
  wait_until 60 job_is "$job" CANCELLED
  [ -z "$(drained_nodes)" ]

  lab heal
  for node in n1 n2 n3 n4; do health "$node"; done
  lab fault link-down n1
  lab fault link-down n2
  job=$(submit -N4 --wrap true)
  wait_until 120 was_refused "$job"
  [ "$(drained_nodes)" = n1 ]
}

@test "a user outside the device's group drains nothing, and a root-only device does" {
  lab run srun -N2 -w n1,n2 true
  lab fault root-only n2
  lab on n2 sh -c 'chgrp daemon /dev/infiniband/uverbs0 && chmod 660 /dev/infiniband/uverbs0'
  run ! lab run srun -N2 -w n1,n2 true
  [[ $output == *"n2: rxe0:1 cannot be opened by this user"* && -z $(drained_nodes) ]]
  lab on n2 sh -c 'chgrp root /dev/infiniband/uverbs0 && chmod 600 /dev/infiniband/uverbs0'
  run ! lab run srun -N2 -w n1,n2 true
  [[ $(drained_nodes) == n2 && $(node_reason n2) == "fabric-check: device-mode rxe0:1"* ]]
}
