#!/usr/bin/env bats
# Beside a plugin that moves tasks into an image as pyxis does, listed before this one and after it.
# shellcheck disable=SC2016,SC2119,SC2154
load images

setup_file() { start_site --nodes 2 --prolog; }

# list_plugin before|after [SLURM_CONF_LINE]...
list_plugin() {
  local ours theirs="required $LAB_DIR/enter_image.so"
  install -m 755 "$FABRIC_CHECK_BUILD/tests/container/enter_image.so" "$LAB_DIR"
  ours=$(lab root cat /etc/slurm/plugstack.conf)
  if [[ $1 == before ]]; then printf '%s\n' "$theirs" "$ours"; else printf '%s\n' "$ours" "$theirs"; fi >"$LAB_DIR/plugstack.conf"
  wait_until 30 nothing_runs
  lab reconfigure "PlugStackConfig=$LAB_DIR/plugstack.conf" "${@:2}"
}

# in_image IMAGE SRUN_ARG...
in_image() { lab run "PYXIS_CONTAINER_IMAGE=$1" timeout 60 srun --quiet -N2 "${@:2}"; }

# A later plugin's image is looked into beside the task, so the task waits for that. In the image the job's user is uid 0,
# and the lookout is a copy of slurmstepd until it has started.
says_it_ran() {
  in_image "$1" /bin/sh -c 'while busybox grep -shE "^(Name|State|Uid):" /proc/[0-9]*/status | busybox tr "\n\t" "  " |
    busybox grep -qE "Name: (slurmstepd|fabric-check) State: [^Z] [^:]*Uid: 0 " || [ $((++turn)) -lt 3 ]; do sleep 0.1; done; echo ran'
}

correction_gets_in() {
  local image
  image=$(make_image good)
  run -0 in_image "$image" -n4 /bin/sh -c 'echo $FABRIC_CHECK_VERDICT $UCX_NET_DEVICES $(ls /run)'
  is "$(tally "$output")" "4 ok slurmd"
  lab fault rdma-drop n2 0
  for option in --overlap --fabric-check; do
    run -0 --separate-stderr in_image "$image" -n4 "$option" /bin/sh -c 'echo $FABRIC_CHECK_VERDICT $MV2_IBA_HCA $(ls /run)'
    is "$(tally "$output")" "4 corrected mlx5_1 slurmd"
    has_once "$stderr" "corrected: n"
  done
  lab fault link-down n2 all
  run ! in_image "$image" /bin/sh -c 'echo ran'
  lacks "$output" $'\nran'
}

@test "a dead port is hidden in the image too, whichever plugin comes first" {
  image=$(make_image hidden)
  echo 'hide_dead_ports = true' | configure all
  # The second job meets a rail that is remembered as never having had an echo.
  lab fault rdma-drop n2 0
  for order in before after; do
    list_plugin "$order"
    run -0 --separate-stderr in_image "$image" /bin/sh -c 'ls /sys/class/infiniband; [ -f /dev/infiniband/uverbs0 ]'
    is "$(tally "$output")" "2 mlx5_1"
  done
}

@test "listed after it, a correction reaches the task in the image, and each image's fault is named" {
  list_plugin before
  each_fault_is_named says_it_ran
  rm -r "${LAB_DIR:?}/good"
  correction_gets_in
}

@test "listed before it, the same" {
  list_plugin after
  each_fault_is_named says_it_ran
  rm -r "${LAB_DIR:?}/good"
  correction_gets_in
}

@test "a good image is not faulted when its task ends during the look" {
  list_plugin after
  image=$(make_image good)
  # It takes a while to read.
  truncate --size=60M "$image"/usr/lib/*/libibverbs.so.1.14
  for seconds in 0.02 0.04 0.06 0.09 0.13 0.2; do
    run -0 in_image "$image" /bin/sleep "$seconds"
    is "$output" ""
  done
}

@test "an image's own variable is corrected, or else the job is told that it has won" {
  image=$(make_image good)
  echo MV2_IBA_HCA=mlx5_0 >"$image/etc/environment"
  lab run srun -N2 true
  lab fault rdma-drop n2 0
  list_plugin before
  run -0 --separate-stderr in_image "$image" /bin/sh -c 'echo $MV2_IBA_HCA'
  is "$(tally "$output")" "2 mlx5_1"
  list_plugin after
  run -0 says_it_ran "$image"
  has_once "$output" "the image sets MV2_IBA_HCA=mlx5_0, which has replaced the corrected value"
}

@test "the step that checks for a batch script imports no image" {
  # The second job meets a rail that is remembered as never having had an echo.
  lab fault rdma-drop n2 0
  for order in before after; do
    image=$(make_image "$order")
    list_plugin "$order" Prolog=/bin/true
    job=$(lab run "PYXIS_CONTAINER_IMAGE=$image" sbatch --parsable -N2 --fabric-check --wrap 'echo got $MV2_IBA_HCA')
    wait_until 60 job_is "$job" COMPLETED
    has "$(job_output "$job")" "got mlx5_1"
    is "$(<"$image.imports")" import
  done
}
