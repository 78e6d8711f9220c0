#!/usr/bin/env bats
# cgroup v2 with ConstrainDevices, and three adapters that Slurm hands out as GRES, from the first.
# bats file_tags=vm
# shellcheck disable=SC2016,SC2154

bats_require_minimum_version 1.5.0
load ../lab
load ../cluster/checks
load fabric

setup_file() { start_fabric_lab --rails 3 --with cgroup --with gres --prolog; }
teardown_file() { stop_lab; }
setup() { reset_fabric_lab; }

job() { lab run srun --quiet -N2 "$@"; }
run_in_job() { lab reconfigure PrologFlags=Alloc,DeferBatch,Contain,RunInJob; }

healthy_job_is_told_nothing() {
  run -0 job --gres=nic:2 sh -c 'head -c0 /dev/infiniband/uverbs2 2>/dev/null || echo $FABRIC_CHECK_VERDICT $FABRIC_CHECK_PORTS'
  is "$(sort -u <<<"$output")" "ok rxe0:1,rxe1:1"
}

only_granted_devices_are_exported() {
  lab fault rdma-drop n2 0
  run -0 --separate-stderr job --gres=nic:2 env
  has "$output" "FABRIC_CHECK_VERDICT=corrected"
  has "$output" "UCX_NET_DEVICES=rxe1:1"
  lacks "$output" rxe2
}

@test "a healthy job is told nothing, and a correction names only the devices that the job was given" {
  healthy_job_is_told_nothing
  only_granted_devices_are_exported
}

@test "a job that was given no device runs, and a node whose links are down is drained" {
  run -0 job true
  is "$output$(drained_nodes)" ""
  for rail in 0 1 2; do lab fault link-down n2 "$rail"; done
  run ! job --gres=nic:3 touch ran
  [ ! -e "$LAB_DIR/ran" ]
  is "$(drained_nodes)" n2
  has "$(node_reason n2)" "fabric-check: link-down"
}

@test "a check that a step starts for a skipped prolog runs outside the step's cgroup" {
  job --gres=nic:3 true
  for node in n1 n2; do lab on "$node" sed -i "1a [ ! -e $LAB_DIR/skip ] || exit 0" "$LAB_PREFIX/libexec/fabric-check/prolog"; done
  touch "$LAB_DIR/skip"
  for rail in 0 1 2; do lab fault link-down n2 "$rail"; done
  # Inside it, the check would be denied the devices, and killed with the step.
  run ! job touch ran
  rm "$LAB_DIR/skip"
  [ ! -e "$LAB_DIR/ran" ]
  is "$(drained_nodes)" n2
}

# bats test_tags=slurm:2411
@test "under RunInJob nothing is refused or drained for devices that the job was not given" {
  run_in_job
  job --gres=nic:3 true
  run -0 job true
  is "$output" ""
  healthy_job_is_told_nothing
  only_granted_devices_are_exported
  is "$(drained_nodes)" ""
}

@test "root's test takes a job, since Slurm gives it the adapters in no other way" {
  run -0 lab root fabric-check test 'n[1-2]' --json
  is "$(jq --compact-output '[.fabric, (.nodes[] | [.ports[] | select(.usable)] | length)]' <<<"$output")" '["roce",3,3]'
}
