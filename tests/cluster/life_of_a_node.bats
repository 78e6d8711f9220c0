#!/usr/bin/env bats
# What happens to a node between a fault and its return, on four twins with two rails.
# shellcheck disable=SC2016,SC2119,SC2154
load admin

setup_file() { start_site --prolog; }
setup() {
  reset_lab
  site_settings
}
teardown() { :; }

refused_job() {
  run ! lab run timeout 60 srun "$@" true
  wait_until 30 nothing_runs
}

# drain_and_repair NODE: for its links.
drain_and_repair() {
  health_checks "$1"
  lab fault link-down "$1" all
  health_checks "$1"
  is "$(drained_nodes)" "$1"
  lab heal
}

passes() { for _ in $(seq "$2"); do run_hook "$1" health; done; }

@test "a node with no history and no link is marked and listed, and drained only if it is expected to have one" {
  lab fault link-down n2 all
  refused_job -N4
  is "$(drained_nodes)" ""
  status_is "faulty n2 mlx5_0:1 link-down"
  has "$(lab log n2)" "did not drain n2: the port is not known ever to have worked"
  health_checks n2
  status_is "faulty n2 mlx5_0:1 link-down"
  run -1 as_user status
  has "$output" "not drained: the port is not known ever to have worked"

  lab heal
  job_gives ok -N4
  status_is ""
  lab on n2 rm /var/lib/fabric-check/history-n2.json
  lab fault link-down n2 all
  site_settings '[[nodes]]' 'hosts = "n[1-4]"' 'expect = { fabric = "ib" }'
  refused_job -N4
  is "$(drained_nodes)" n2
}

@test "a card that is replaced under a new name is cleared by a pass, and the ticket shows the swap" {
  # Otherwise Slurm sets a node down that boots later than its last reply.
  lab reconfigure ReturnToService=2
  job_gives ok -N4
  lab fault rdma-drop n3 0
  job_gives corrected -N4
  status_is "degraded n3 mlx5_0:1 port-unreachable"
  lab heal
  lab fault rename n3 0 ibp7s0
  # The record keeps the card that was there before.
  lab on n3 sed -i -E 's/("guid":")[0-9a-f]{4}:/\1dead:/g' /var/lib/fabric-check/history-n3.json
  lab reboot n3 0
  wait_until 30 node_is n3 idle
  job_gives ok -N4
  status_is ""
  run -0 as_admin ticket n3
  has "$output" "Replaces     mlx5_0:1 with GUID dead:"
}

@test "a resume by hand starts the count of a link's drops afresh" {
  site_settings '[findings]' 'link-flapping = "drain"'
  flap() {
    for _ in $(seq "$1"); do
      lab fault link-down n2 0
      lab heal
    done
    passes n2 2
  }
  health_checks n2
  flap 3
  has "$(node_reason n2)" link-flapping
  lab root scontrol update NodeName=n2 State=RESUME
  job_gives ok -N4
  flap 1
  is "$(drained_nodes)" ""
  flap 2
  is "$(drained_nodes)" n2
}

@test "links that go down under a maintenance reservation are only warnings" {
  job_gives ok -N4
  lab root scontrol create reservation Reservation=works Nodes=n2 Users=root StartTime=now Duration=5 Flags=MAINT
  wait_until 30 node_is n2 maint
  lab fault link-down n2 all
  passes n2 2
  seen="$(drained_nodes)$(events)$(status_items)"
  lab root scontrol delete Reservation=works
  is "$seen" "warning n2 mlx5_0:1 link-down;warning n2 mlx5_1:1 link-down"
  wait_until 10 logged "did not drain n2: it is under a maintenance reservation"
  wait_until 30 node_is n2 idle
  health_checks n2
  is "$(drained_nodes)" n2
}

@test "a drained node that goes down for its repair is listed, and then comes back" {
  drain_and_repair n2
  lab root scontrol update NodeName=n2 State=DOWN "Reason=$(node_reason n2)"
  has "$(node_state n2)" d
  status_is "drained n2 mlx5_0:1 link-down"
  passes n2 3
  wait_until 30 node_is n2 idle
  status_is ""
  job_gives ok -N4
}

@test "a drain that meets a reboot is left alone" {
  lab reconfigure RebootProgram=/bin/true
  job=$(submit -w n2 --wrap 'sleep 600')
  wait_until 30 job_is "$job" RUNNING
  drain_and_repair n2
  lab root scontrol reboot ASAP n2
  passes n2 4
  has "$(lab root scontrol show node n2)" "DRAIN+REBOOT_REQUESTED"
  wait_until 10 logged "did not resume n2: it is also to be rebooted"
  lab root scontrol cancel_reboot n2
}

@test "resume_check must pass before an automatic resume, and only root may be able to change it" {
  site_settings 'resume_check = "/etc/site-check"'
  put_file n2 /etc/site-check 755 <<<$'#!/bin/sh\ntest -e /run/"$SLURMD_NODENAME"-is-well'
  drain_and_repair n2
  passes n2 4
  wait_until 10 logged "did not resume n2: resume_check: exited with status 1"
  lab on n2 sh -c 'touch /run/n2-is-well && chmod o+w /etc/site-check'
  passes n2 1
  is "$(drained_nodes)" n2
  wait_until 10 logged "others than root can write /etc/site-check"
  lab on n2 chmod o-w /etc/site-check
  passes n2 1
  lab on n2 rm /run/n2-is-well
  is "$(drained_nodes)" ""
}

@test "a probation test that gives unknown keeps the drain, and is run again" {
  site_settings 'probation = "1s"'
  lab fault rdma-drop n2 all
  refused_job -N4
  lab heal
  lab stop n2
  sleep 1
  health_checks n2
  wait_until 10 logged "did not test n2: its slurmd does not answer yet"
  is "$(drained_nodes)" n2
  lab restart n2
  wait_until 60 comes_back n2
  wait_until 10 logged "health: tested n2: ok"
}

@test "two nodes that were seen in Init are not drained once all are" {
  site_settings 'recheck_after = "1s"' 'max_drained = 4'
  job_gives ok -N4
  for node in n1 n2; do lab fault port-init "$node" all; done
  refused_job -N4
  for node in n3 n4; do lab fault port-init "$node" all; done
  sleep 1
  health_checks n1 n2
  refused_job -N4
  is "$(drained_nodes)" ""

  lab heal
  lab fault port-init n1 all
  refused_job -N4
  sleep 1
  refused_job -N4
  is "$(drained_nodes)" n1
}

@test "a node that is drained while /var/lib is read-only comes back" {
  passes n2 3
  lab on n2 mount --bind -o ro /var/lib/fabric-check /var/lib/fabric-check
  lab fault link-down n2 all
  health_checks n2
  drained=$(drained_nodes)
  lab heal
  passes n2 3
  lab on n2 umount /var/lib/fabric-check
  is "$drained/$(drained_nodes)" n2/
}

@test "a node that was drained while its clock was a day ahead comes back on time" {
  site_settings 'probation = "1s"'
  lab fault rdma-drop n2 all
  refused_job -N4
  lab heal
  history=/var/lib/fabric-check/history-n2.json
  lab on n2 cat $history | jq '(.data.drain.since, .data.last_probation) += 86400' | put_file n2 $history
  wait_until 30 comes_back n2
}

@test "a spent budget costs no reservation, and a drain that Slurm has wiped still counts" {
  job_gives ok -N4
  lab fault link-down n1 all
  lab fault link-down n2 all
  health_checks n1
  is "$(drained_nodes)" n1
  before=$(calls REQUEST_CREATE_RESERVATION)
  passes n2 3
  status_is "drained n1 mlx5_0:1 link-down;faulty n2 mlx5_0:1 link-down"

  # As when a cloud replaces the node: the drain and the node's files go, and the Comment stays.
  lab root scontrol update NodeName=n1 State=RESUME
  lab heal
  lab on n1 rm -r /var/lib/fabric-check /run/fabric-check
  health_checks n1
  lab fault link-down n2 all
  health_checks n2
  is "$(drained_nodes) $(calls REQUEST_CREATE_RESERVATION)" " $before"
  has "$(as_user status)" "no more nodes may be drained"
}

@test "Ctrl-C on a test releases its nodes" {
  reservations() { lab root scontrol --oneliner show reservations; }
  is_reserved() { [[ $(reservations) == *fabric-check-test* ]]; }
  gate_prolog n1
  lab root sh -c "echo \$\$ >$LAB_DIR/tester; exec env --default-signal=INT $LAB_PREFIX/bin/fabric-check test n1" 3>&- &
  wait_at_gate
  is_reserved
  lab root kill -INT "$(<"$LAB_DIR/tester")"
  wait $! || true
  open_gate
  is "$(reservations)" "No reservations in the system"
}

@test "what a user leaves in a step's directory goes with the step, however deep it is" {
  put_file all /etc/precious 644 <<<kept
  lab run srun --quiet -N2 -w n1,n2 sh -ec 'cd /run/fabric-check/steps/$SLURM_JOB_ID.$SLURM_STEP_ID.$SLURM_NODEID
    ln -s /etc link; mkdir moved.1; touch moved.1/file moved.2
    mkdir -p "$(printf "d/%.0s" $(seq 1500))"; chmod 0 d/d/d
    cd ../$SLURM_JOB_ID; mkdir -p "$(printf "d/%.0s" $(seq 20))"'
  wait_until 30 nothing_left
  is "$(lab on n1 cat /etc/precious)" kept
}

@test "a job that cannot be corrected on a node whose /run is full is told so" {
  job_gives ok -N4
  lab fault rdma-drop n1 0
  job_gives corrected -N4
  lab fault disk-full n3
  run -0 --separate-stderr lab run srun --quiet -N4 printenv FABRIC_CHECK_VERDICT
  is "$(tally "$output")" "3 corrected 1 unknown"
  has_once "$stderr" "unknown: n3: its tasks run with no correction: the prolog could not store its result"
}
