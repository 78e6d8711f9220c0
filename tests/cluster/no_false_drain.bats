# Nothing that a user does, and no mishap of fabric-check's own, drains a node.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load cluster

setup_file() { start_lab --nodes 4 --prolog; }
teardown() { remove_fake_port n2; }

# runs_undrained [SBATCH_ARG]...: a four-node job runs everywhere at its first try, and every node stays in service.
runs_undrained() {
  rm -f "$LAB_DIR"/ran.*
  job=$(submit -N4 "$@" --wrap "srun sh -c '$mark'")
  wait_until 60 job_is "$job" COMPLETED
  is "$(nodes_marked)" "n1 n2 n3 n4"
  is "$(job_field "$job" RestartCnt)" 0
  is "$(drained_nodes)" ""
}

@test "a user's options drain nothing, even those that get the job refused" {
  runs_undrained --fabric-check=verbose,export=always
  run -1 lab run srun -N4 --fabric-check=fabric=ib true
  has "$output" "n[1-4]: has no ib port"
  job=$(submit -N4 --fabric-check=fabric=ib --wrap true)
  wait_until 30 was_refused "$job"
  is "$(drained_nodes)" ""
}

@test "a user's environment and limits drain nothing" {
  runs_undrained --export=ALL,UCX_NET_DEVICES=mlx5_9:1,FI_PROVIDER=none,SLURMD_NODENAME=n2,SLURM_NODELIST=n9
  for items in fabric=ib 'no such item'; do
    run lab run env "SLURM_SPANK_FABRIC_CHECK=$items" prlimit --memlock=0:0 srun -N4 true
  done
  wait_until 30 nothing_runs
  is "$(all_logs | grep -c ': ok: fabric tcp')" 3
  is "$(drained_nodes)" ""
}

@test "scancel during the check drains nothing" {
  gate_prolog n3
  job=$(submit -N4 --wrap "$mark")
  wait_at_gate
  lab run scancel "$job"
  open_gate
  wait_until 30 job_is "$job" CANCELLED
  is "$(nodes_marked)$(drained_nodes)" ""
  wait_until 30 nothing_left
}

@test "a helper that crashes on the first node, or is missing on another, drains nothing" {
  settings 'timeout = "5s"'
  replace_helper n1 <<<$'#!/bin/sh\nkill -SEGV $$'
  lab on n3 rm "$LAB_PREFIX/bin/fabric-check"
  runs_undrained
  has "$(lab log n1)" "prolog: unknown: the helper is missing, crashed or ran out of time (status 139)"
  has "$(lab log n3)" "(status 127)"
  wait_until 30 nothing_left
}

@test "a helper that is stopped in mid-check is ended, leaves nothing behind and drains nothing" {
  settings 'timeout = "15s"'
  gate_prolog n1
  job=$(submit -N4 --wrap "$mark")
  wait_until 30 lab on n3 test -S "/run/fabric-check/prolog/$job.2"
  helper=$(lab on n3 sh -c 'pgrep --exact fabric-check --ns $$ --nslist uts')
  lab on n3 kill -STOP "$helper"
  open_gate
  wait_until 60 job_is "$job" COMPLETED
  has "$(lab log n3)" "(status 137)"
  is "$(drained_nodes)" ""
  wait_until 30 nothing_left
}

@test "prologs that start a little apart still check the job" {
  before_prolog n1 'sleep 1'
  before_prolog n4 'sleep 2'
  runs_undrained
  wait_until 10 logged "job $job: ok: "
}

@test "a prolog that starts after the others have ended gives unknown, and drains nothing" {
  settings 'timeout = "5s"'
  gate_prolog n1
  job=$(submit -N4 --wrap "$mark")
  wait_until 30 logged "job $job: unknown"
  open_gate
  wait_until 60 job_is "$job" COMPLETED
  is "$(drained_nodes)" ""
}

@test "a silent node is not drained, and does not hide another's fault" {
  break_nodes n2 'timeout = "10s"' 'max_drained = 4'
  lab on n4 rm "$LAB_PREFIX/bin/fabric-check"
  job=$(submit -N4 --wrap "$mark")
  wait_until 60 is_requeued "$job"
  is "$(nodes_marked)$(drained_nodes)" n2
}

@test "a broken configuration is logged with its line, and changes nothing" {
  break_nodes n2 'mode = "enforce"' 'max_draned = 4'
  runs_undrained
  has "$(lab log n2)" "nothing checked or changed: /etc/fabric-check.toml:2: unknown key 'max_draned'"
  run_hook n2 health
  is "$(drained_nodes)" ""
}

@test "a configuration that others can write is refused" {
  break_nodes n2
  for node in $(lab nodes); do lab on "$node" chmod 666 /etc/fabric-check.toml; done
  runs_undrained
  wait_until 10 logged "others than root can write it"

  break_nodes n2
  run ! lab run srun -N4 true
  is "$(drained_nodes)" n2
}

@test "a port whose state cannot be read gives unknown and drains nothing, where one that is gone drains" {
  fake_port n2
  break_nodes n2
  # Even root gets EIO from the start of a process's memory.
  lab on n2 ln -sf /proc/self/mem "$fake_port_path/state"
  run -0 --separate-stderr lab run srun -N4 printenv FABRIC_CHECK_VERDICT
  is "$(sort -u <<<"$output")" unknown
  has "$stderr" "n2: cannot read $fake_port_path/state: Input/output error [check-incomplete]"
  run_hook n2 health
  is "$(drained_nodes)" ""

  remove_fake_port n2
  run ! lab run srun -N4 true
  is "$(drained_nodes)" n2
}

@test "a full disk drains nothing" {
  lab fault disk-full all
  runs_undrained
  wait_until 10 logged "not recorded: "
  run_hook n2 health
  is "$(drained_nodes)" ""
}

@test "an unreachable node gets the job requeued, and is not drained for TCP alone" {
  lab fault tcp-block n3
  job=$(submit -N3 --wrap "$mark")
  wait_until 60 is_requeued "$job"
  has "$(job_field "$job" admin_comment)" "n3: unreachable"
  has "$(lab root scontrol show job "$job")" "ExcNodeList=n3"
  is "$(drained_nodes)" ""
}

@test "with the controller away, the prolog ends in time, Slurm drains nothing and the job is not lost" {
  break_nodes n2 'timeout = "10s"'
  check_job_with_controller_stopped
  wait_until 30 lab on n1 test -e "/var/lib/fabric-check/reports/$job"
  wait_until 10 logged "gave up on requeueing: the controller does not answer"
  lab root kill -CONT "$controller"
  wait_until 60 job_field_is "$job" RestartCnt 1
  is "$(nodes_marked)" ""
  lacks "$(lab root sinfo --list-reasons)" "Prolog error"
}

@test "a plugin built for another release stops no job and drains no node, and doctor names it" {
  plugin=$(find "$LAB_PREFIX" -name fabric_check.so)
  cp "$plugin" "$LAB_DIR/other.so"
  address=$((16#$(nm -D "$plugin" | awk '$3 ~ /^plugin_version/ { print $1 }')))
  read -r start offset < <(objdump -h "$plugin" | awk '$2 == ".rodata" { print $4, $6 }')
  # 21.08.0, in the byte order of this machine.
  printf '\x00\x08\x15\x00' | dd of="$LAB_DIR/other.so" bs=1 seek=$((address - 16#$start + 16#$offset)) conv=notrunc
  for node in $(lab nodes); do lab on "$node" cp --remove-destination "$LAB_DIR/other.so" "$plugin"; done
  lab root cp --remove-destination "$LAB_DIR/other.so" "$plugin"
  lab restart all
  runs_undrained
  run -1 lab on n1 fabric-check doctor
  has "$output" "fabric_check.so is built for Slurm 21.08, so Slurm"
  lab reset
  lab restart all
}
