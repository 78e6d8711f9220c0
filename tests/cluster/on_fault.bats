#!/usr/bin/env bats
# `on_fault`, on five twins with two rails. A loss must last a minute, so each test has many jobs meet one fault.
# shellcheck disable=SC2016,SC2030,SC2031,SC2119,SC2154

load watching

setup_file() { start_lab --nodes 5 --machine ib-2rail --prolog --conf 'PartitionName=moving Nodes=ALL State=UP'; }

# Sets job. The job prefers the first three nodes, and may leave them.
start_job() {
  job=$(submit -N3 --open-mode=append "$@")
  wait_until 30 runs_on "$job" "n1 n2 n3"
}

prefer_first_nodes() { lab root scontrol update NodeName='n[4-5]' Weight=10; }

has_moved_off() {
  wait_until 150 test -e "$LAB_DIR/began.$1.1"
  end_with 0 "$1.restarted"
  wait_until 30 job_is "$1" COMPLETED || { job_output "$1" && false; }
  lacks "$(job_field "$1" NodeList | xargs "$lab_script" root scontrol show hostnames)" "$2"
}

@test "a link that stays down: each job gets what it asked for, or the site's default" {
  settings '[[partitions]]' 'name = "moving"' 'on_fault = "requeue"'
  prefer_first_nodes
  start_job --nice=7 --no-requeue --fabric-check=on_fault=requeue --wrap 'srun ./work 0' && asked=$job
  start_job -p moving --wrap 'srun ./work 0' && by_default=$job
  start_job -p moving --no-requeue --wrap 'srun ./work 0' && stays=$job
  start_job --fabric-check=on_fault=cancel --wrap 'srun ./work 0' && cancelled=$job
  start_job --wrap 'trap "touch script-saved" USR1; srun --fabric-check=on_fault=usr1 sh -c "exec 3<>/dev/infiniband/uverbs0
    trap \"touch saved.\$SLURMD_NODENAME\" USR1; ./work none &
    until [ -e saved.\$SLURMD_NODENAME ]; do sleep 0.5; done" & wait; wait
    until [ -e script-saved ]; do sleep 0.5; done'
  start_job --wrap 'srun ./work 0' && told=$job
  start_job --fabric-check=on_fault=requeue --wrap 'srun ./work 1' && other_rail=$job

  # The job on the other rail meets a flap of its own.
  lab fault link-down n2 1
  sleep 10
  lab heal
  lab fault link-down n2 0
  began=$SECONDS
  wait_until 150 test -e "$LAB_DIR/began.$asked.1"
  ((SECONDS - began >= 60))

  for job in $asked $by_default; do
    has_moved_off "$job" n2
    has_once "$(our_lines "$job")" "on_fault=requeue: requeueing the job: n2: mlx5_0:1 lost its link"
    has_once "$(our_lines "$job")" "an earlier run of this job lost its fabric, and was requeued: n2: mlx5_0:1"
    lacks "$(job_field "$job" admin_comment)" pinned/
  done
  has "$(lab root scontrol show job "$asked")" "Nice=7"
  has "$(lab root scontrol show job "$asked")" "Requeue=0"
  has "$(lab run fabric-check report "$asked")" "action: requeued the job"
  wait_until 30 job_is "$cancelled" CANCELLED
  wait_until 30 test -e "$LAB_DIR/saved.n3" -a -e "$LAB_DIR/script-saved"
  wait_until 30 was_told "$stays" "the job is not requeued, since it is a --no-requeue job"
  for job in $stays $told $other_rail; do is "$(job_state "$job") $(job_field "$job" RestartCnt)" "RUNNING 0"; done
  is "$(weight_of n2)" 1700000001

  end_with 1 "$other_rail"
  wait_until 60 job_is "$other_rail" FAILED
  has "$(our_lines "$other_rail")" "the job failed, with no sign of a fabric fault: on n2, mlx5_0:1 lost its link, but the job did not have it open"
}

@test "a port that stays Active and dead: a job that hangs is moved, and so is one that has died of it" {
  prefer_first_nodes
  start_job --fabric-check=on_fault=requeue --wrap 'srun ./work 0' && hangs=$job
  start_job --fabric-check=on_fault=requeue --wrap 'srun ./work 0' && dies=$job
  start_job --fabric-check=on_fault=requeue --wrap 'srun ./work 1' && other_rail=$job
  lab fault rdma-drop n2 0
  lose_traffic "$hangs" n1,n2
  wait_until 60 was_told "$dies" "n2: mlx5_0:1 is Active"
  end_with 1 "$dies"
  has_moved_off "$hangs" n2
  has_moved_off "$dies" n2
  is "$(job_state "$other_rail") $(job_field "$other_rail" RestartCnt)" "RUNNING 0"
}

@test "with no prolog the job's own option moves it, the site's default does not, and nothing is recorded" {
  lab reconfigure Prolog=/bin/true Epilog=/bin/true
  settings 'on_fault = "cancel"'
  prefer_first_nodes
  start_job --fabric-check=on_fault=requeue --wrap 'srun ./work 0' && hangs=$job
  start_job --fabric-check=on_fault=requeue --wrap 'srun ./work 0' && dies=$job
  start_job --fabric-check --wrap 'srun ./work 0' && told=$job
  lab fault link-down n2 all
  wait_until 30 was_told "$dies" "has lost its link"
  end_with 1 "$dies"
  has_moved_off "$hangs" n2
  has_moved_off "$dies" n2
  is "$(job_state "$told")" RUNNING
  lacks "$(lab root scontrol show nodes)" fabric-check
}
