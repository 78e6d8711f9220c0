#!/usr/bin/env bats
# `sweep` and `test --full`, on four twins with two rails. The unit tests have the finer margins.
# shellcheck disable=SC2016,SC2119,SC2154

load admin

setup_file() { start_site --prolog; }
setup() { reset_lab; }
teardown() { :; }

sweep_is_on() { [[ -n $(lab root pgrep --full 'fabric-check internal-member .* sweep') ]]; }
sweep_is_over() { ! sweep_is_on; }
reservations() { lab root scontrol show reservation --oneliner | grep -c ReservationName || true; }
members() { lab root pgrep --count --full "^$LAB_PREFIX/bin/fabric-check internal-member " || true; }
is_under_load() { (($(members) >= 4 && $(reservations) == 0)); }

@test "a healthy sweep names nobody and reserves nothing, and status says when it was" {
  lacks "$(as_user status)" swept
  lab root sdiag --reset
  run -0 as_admin sweep
  is "$output" "fabric-check: ok: n[1-4]"
  is "$(calls REQUEST_CREATE_RESERVATION)" 0
  [[ $(as_user status n2) =~ ^"fabric-check: 1 node: no known fault; ".*"; swept "[0-9]+[sm]" ago"$ ]]
  is "$(as_user status --json | jq '.swept | length')" 4
  job_gives ok -N4
  run -2 as_user sweep
  run -2 as_admin sweep --time-limit soon
  has "$output" "--time-limit takes a time such as 10m"
}

@test "a slow card and a bad path are named and go last, drain nothing, and are cleared by the sweep after their repair" {
  lab fault slow-card n2 0 1
  lab fault bad-path n3 1
  run -0 as_admin sweep
  has "$output" "warning: n2: mlx5_0:1 writes to itself at"
  has "$output" "warning: n3: mlx5_1:1 passes nothing on"
  status_is "warning n2 mlx5_0:1 card-slow;warning n3 mlx5_1:1 flows-lost"
  is "$(weight_of n1) $(weight_of n2) $(weight_of n3) $(drained_nodes)" "1 1700000001 1700000001 "
  job_gives warning -N4
  has "$stderr" "n2: mlx5_0:1 was slow when it was last put under load"
  status_is "warning n2 mlx5_0:1 card-slow;warning n3 mlx5_1:1 flows-lost"

  lab heal
  run -0 as_admin sweep
  status_is ""
  is "$(weight_of n2) $(weight_of n3)" "1 1"
}

@test "a rail that is Active and dead is marked before any job meets it" {
  lab fault rdma-drop n4 1
  run -0 as_admin sweep
  has "$output" "fabric-check: ok: n[1-3]"
  status_is "degraded n4 mlx5_1:1 port-unreachable"
}

@test "test --full gives a record of each port, starts with its findings, and fails on them with --strict" {
  lab fault loss n1 0 5
  run -1 as_admin test --full --strict 'n[1-4]'
  [[ ${lines[0]} == "warning: n1: mlx5_0:1 loses "*"% of its packets"* ]]
  has "$output" "rail 1 (mlx5_1:1), from row to column"
  lab heal
  run -0 --separate-stderr as_admin test --full --strict --json 'n[1-4]'
  fits_schema <<<"$output"
  jq --exit-status '.time > 0 and (.nodes[1].ports[1] | .gbps > 0 and .loopback_gbps > 0 and .latency_us > 0
    and .guid == "0200:00ff:fe02:0081" and .serial == "TW000129" and .firmware == "20.39.1002" and .pcie == {speed_gts: 32, width: 16}
    and .counters.symbol_error == 0 and .switch_port == "ib2-leaf1 port 2")' <<<"$output"
}

@test "a node with no partner still has its cards write to themselves" {
  run -3 --separate-stderr lab run salloc --quiet -N1 "$LAB_PREFIX/bin/fabric-check" test --full --json
  jq --exit-status '[.nodes[0].ports[] | .loopback_gbps > 0 and .gbps == null] == [true, true]' <<<"$output"
}

@test "a job starts during a sweep, which gives way and goes on without its nodes" {
  # The slow rail keeps the sweep busy for longer than the job takes to start.
  lab fault throttle n1 0 1
  as_admin sweep >"$LAB_DIR/swept" 2>&1 3>&- &
  wait_until 30 sweep_is_on
  job=$(submit -w 'n[1-2]' --wrap 'touch began; sleep 600')
  wait_until 30 test -e "$LAB_DIR/began"
  wait $!
  is "$(<"$LAB_DIR/swept")" "fabric-check: ok: n[3-4]
fabric-check: left for a later sweep: n[1-2]"
  is "$(job_output "$job")" ""
}

@test "a site's own prolog is run only with auto_test, and an interrupted sweep leaves nothing behind" {
  printf '#!/bin/sh\n: >%q; until [ -e %q ]; do sleep 0.1; done\n' "$LAB_DIR/at-gate" "$LAB_DIR/gate-open" | put_file all /etc/own-prolog 755
  lab reconfigure Prolog=/etc/own-prolog
  run -2 as_admin sweep
  has "$output" "set auto_test = true"
  [ ! -e "$LAB_DIR/at-gate" ]

  site_settings 'auto_test = true'
  lab fault throttle n1 0 1
  for moment in prolog load; do
    as_admin sweep 3>&- &
    wait_at_gate
    [[ $moment == load ]] || is "$(reservations)" 1
    [[ $moment == prolog ]] || wait_until 30 is_under_load
    lab root kill "$(lab root pgrep --full --exact "$LAB_PREFIX/bin/fabric-check sweep")"
    open_gate
    wait $! || true
    wait_until 60 sweep_is_over
    is "$(reservations)" 0
  done
  wait_until 30 nothing_left
  lacks "$(lab root scontrol show nodes)" fabric-check
}
