#!/usr/bin/env bats
# The probes and the verbs under them, as an ordinary user. Most tests stage a fault and run a suite of probe_test.cpp.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../lab
load fabric

setup_file() {
  local build=${FABRIC_CHECK_BUILD:?set it to the build directory}
  start_either_lab --nodes 2 --rails 2 --no-plugin
  install -m 755 "$build"/tests/{fabric/fabric_probe_test,twin/twin_strictness_test} "$LAB_DIR"
}

teardown_file() { stop_lab; }

teardown() { lab heal; }

# passes SUITE SRUN_OPTION
passes() { suite_passes fabric_probe_test "$@"; }

@test "the driver rejects what a card would" {
  suite_passes twin_strictness_test Card --nodelist=n1
}

# bats test_tags=roce
@test "the driver rejects what a RoCE card would" {
  suite_passes twin_strictness_test Roce --nodelist=n1
}

@test "rdma-core's pingpongs work, and fail on a rail that drops RDMA" {
  header=(--gid-idx=1)
  [[ $(lab on n1 ibv_devinfo) == *Ethernet* ]] || header=()
  pingpongs_work n1,n2 "${header[@]}"
  lab fault rdma-drop n2
  pingpongs_fail n1,n2 "remote address" "${header[@]}"
}

@test "datagrams and the meter work between healthy nodes" {
  passes Healthy --nodes=2
}

# bats test_tags=roce
@test "on RoCE, a link-local address works and a dead one delays nobody" {
  passes Roce --nodes=2
}

@test "the meter measures a throttled rail" {
  lab fault throttle n2
  passes Throttled --nodes=2
}

@test "the meter's flows find one bad path of eight" {
  lab fault bad-path n2
  passes BadPath --nodes=2
}

@test "nothing crosses a rail that drops RDMA" {
  lab fault rdma-drop n2
  passes RdmaDropped --nodes=2
}

@test "small datagrams cross a rail that loses large ones" {
  lab fault large-drop n2
  passes LargeDropped --nodes=2
}

@test "a root-only device is told from one for another group" {
  lab fault root-only n1
  passes RootOnly --nodelist=n1
  lab on n1 sh -c 'chgrp daemon "$1" && chmod 660 "$1"' sh /dev/infiniband/uverbs0
  passes OtherGroup --nodelist=n1
}

@test "a missing device file is named" {
  lab fault device-missing n1
  passes DeviceMissing --nodelist=n1
}

@test "a device cgroup is named" {
  lab fault device-cgroup n1
  passes DeviceCgroup --nodelist=n1
}

@test "a missing provider is named" {
  lab fault no-provider n1
  passes NoProvider --nodelist=n1
}

# bats test_tags=vm
@test "a provider of another ABI is told from a missing one" {
  # A twin's /usr is the host's.
  run ! on_twins
  lab fault no-provider n1
  lab on n1 sh -c 'cd /usr/lib/*/libibverbs && touch librxe-rdmav2.so && echo "driver rxe" >/etc/libibverbs.d/rxe.driver'
  passes OldProvider --nodelist=n1
}
