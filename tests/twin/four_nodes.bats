#!/usr/bin/env bats
# --fabric-check on four nodes with one rail each: enough for peers to tell which one is at fault.

bats_require_minimum_version 1.5.0
load ../lab
load ../fabric/fabric

setup_file() { start_lab --machine soft-roce --nodes 4 --rails 1; }
teardown_file() { stop_lab; }
setup() { reset_fabric_lab; }

@test "a link that is down is named" {
  gives_verdict ok -N4
  lab fault link-down n3
  refused -N4
  [[ $(grep 'fabric-check: error' <<<"$output") == "fabric-check: error: n3: rxe0:1 is Down"*"[link-down]" ]]
}

@test "a node that is Active but unreachable is named, also if it is the first" {
  lab fault rdma-drop n1
  refused -N4
  [ "$(grep 'fabric-check: error' <<<"$output")" = \
    "fabric-check: error: n1: rxe0:1 is Active, but n2, n3 and n4 get no RDMA reply from it [port-unreachable]" ]
}

@test "a node that loses only large packets is named" {
  lab fault large-drop n2
  refused -N4
  [[ $(grep 'fabric-check: error' <<<"$output") == "fabric-check: error: n2: rxe0:1 "*"[large-packets-lost]" ]]
}

@test "full names a node whose rail is throttled, and nobody when none is" {
  run -0 lab run srun -Q -N4 --fabric-check=full true
  [[ $output == *"round 3 of 3"* && $output == *"rail 0 (rxe0:1), from row to column"* && $output != *outlier* ]]
  lab fault throttle n3 0 1
  run -0 lab run srun -Q -N4 --fabric-check=full true
  [[ $(grep outlier <<<"$output") == "fabric-check: warning: n3: the best "*" of rxe0:1 "* ]]
  [ "$(grep -c outlier <<<"$output")" = 1 ]
}
