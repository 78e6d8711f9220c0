#!/usr/bin/env bats
# The probes on real verbs, as an ordinary user. Each test stages a fault and runs a suite of probe_test.cpp.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../lab

setup_file() {
  local build=${FABRIC_CHECK_BUILD:?set it to the build directory}
  start_lab --vm --nodes 2 --rails 2 --no-plugin
  install -m 755 "$build/tests/fabric/fabric_probe_test" "$LAB_DIR"
}

teardown_file() { stop_lab; }

teardown() { lab heal; }

# passes SUITE SRUN_OPTION: the suite exists and passes, and no library prints anything.
passes() {
  run --separate-stderr lab run srun --quiet --label "$2" ./fabric_probe_test --gtest_filter="$1.*"
  # shellcheck disable=SC2154
  printf '%s\n' "$output" "$stderr"
  [[ $status == 0 && -z $stderr && $output == *"OK ] $1."* ]]
}

@test "datagrams and the meter work between healthy nodes" {
  passes Healthy --nodes=2
}

@test "the meter measures a throttled rail" {
  lab fault throttle n2
  passes Throttled --nodes=2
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

@test "a missing provider is told from one of another ABI" {
  lab fault no-provider n1
  passes NoProvider --nodelist=n1
  lab on n1 sh -c 'cd /usr/lib/*/libibverbs && touch librxe-rdmav2.so && echo "driver rxe" >/etc/libibverbs.d/rxe.driver'
  passes OldProvider --nodelist=n1
}
