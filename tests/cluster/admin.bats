#!/usr/bin/env bats
# The login node's commands and the site's policy, on four twins with two rails.
# shellcheck disable=SC2016,SC2119,SC2154
load admin

setup_file() { start_site --prolog --conf 'PartitionName=new Nodes=n[2-4] State=UP'; }
setup() {
  reset_lab
  site_settings
}
teardown() { :; }

@test "test takes a partition, leaves a busy node alone, and neither drains nor runs our prolog" {
  run -0 --separate-stderr as_admin test --partition lab --json
  fits_schema <<<"$output"
  is "$(jq --raw-output '[.nodes[].verdict] | join(" ")' <<<"$output")" "ok ok ok ok"
  run -0 as_admin test n1 --full
  has "$output" "rail 1 (mlx5_1:1), from row to column"

  lab fault link-down n2 all
  job=$(submit -w n4 --wrap 'sleep 100')
  wait_until 30 job_is "$job" RUNNING
  run -1 --separate-stderr as_admin test lab
  has "$output" "n2: mlx5_1:1 is Down (Polling) [link-down]"
  has "$output" "n4: not tested: a job runs there"
  has "$output" $'ok: n[1,3]\nfabric-check: unknown: n4\nfabric-check: failed: n2'
  has "$stderr" "....] 2 of 4 nodes"
  is "$(drained_nodes) $(job_state "$job") $(lab root scontrol --oneliner show reservations)" " RUNNING No reservations in the system"
  run ! logged ": failed"
  wait_until 10 nothing_left
}

@test "what root finds in a user's job is recorded, unless the site's prolog keeps root out" {
  job=$(submit -N4 --wrap 'srun true; : >began; sleep 100')
  wait_until 30 test -e "$LAB_DIR/began"
  run -0 as_admin test --job "$job"
  lab fault link-down n2 0
  run -0 as_user test --job "$job"
  has "$output" "--exclude=n2"
  echo 'auto_test = false' | lab root tee -a /etc/fabric-check.toml
  run -0 as_admin test --job "$job"
  has "$output" "runs as its owner, and is not recorded"
  has "$output" "--exclude=n2"
  status_is ""
  site_settings
  run -0 as_admin test --job "$job"
  status_is "degraded n2 mlx5_0:1 link-down"
  is "$(job_state "$job")" RUNNING
}

@test "a missing node, too few rights and an absent controller are each named" {
  for command in test ticket 'resume --verify'; do
    read -ra words <<<"$command"
    run -2 as_admin "${words[@]}" n9
    is "$output" "fabric-check: Slurm has no node n9"
    run -2 as_user "${words[@]}" n1
    has "$output" "only root can run '$command'"
  done
  run -2 as_user status --since soon
  has "$output" "--since takes a time such as"
  run -2 as_user status --html /nowhere/page.html
  has "$output" "/nowhere/page.html"
  run -3 lab run env SLURM_CONF=/nowhere "$LAB_PREFIX/bin/fabric-check" status
  has "$output" "SLURM_CONF: /nowhere: No such file"

  lab stop controller
  lab root sed 's/^MessageTimeout=.*/MessageTimeout=1/' /etc/slurm/slurm.conf >"$LAB_DIR/quick.conf"
  lab root cp /etc/slurm/plugstack.conf "$LAB_DIR"
  for command in status 'test n1' 'release --all' 'report 7' 'ticket n1'; do
    read -ra words <<<"$command"
    run -3 lab root env "SLURM_CONF=$LAB_DIR/quick.conf" "$LAB_PREFIX/bin/fabric-check" "${words[@]}"
    has "$output" "Unable to contact slurm controller"
  done
  lab restart controller
}

@test "release --all releases the jobs that fabric-check held, and no others" {
  lab fault root-only n2 all
  lab on n2 sh -c 'chgrp daemon /dev/infiniband/uverbs* && chmod 660 /dev/infiniband/uverbs*'
  for name in ours taken_over; do
    job=$(submit -w 'n[1-2]' --hold --wrap true)
    lab root scontrol update JobId="$job" \
      AdminComment='billing 7; fabric-check: refusal 2: n2: [device-mode] {fabric-check/1 refused/1/device-mode requeued/0///0,0}, urgent'
    lab root scontrol release "$job"
    wait_until 60 logged "job $job: requeued the job (refusal 3, held)"
    printf -v "$name" %s "$job"
  done
  users=$(submit --hold --wrap true)
  lab root scontrol hold "$taken_over"
  has "$(job_field "$ours" admin_comment)" "billing 7; fabric-check: refusal 3: "
  has "$(job_field "$ours" admin_comment)" "}, urgent"
  wait_until 10 events_are "held n2 mlx5_0:1;held n2 mlx5_0:1"
  run -1 as_user status
  has "$output" "job $ours: refusal 3; until 'fabric-check release --all'"

  lab heal
  run -0 as_admin release --all
  is "$output" "fabric-check: released job $ours"
  wait_until 60 job_is "$ours" COMPLETED
  is "$(job_field "$taken_over" PriorityLong) $(job_field "$users" PriorityLong)" "0 0"
  run -0 as_admin release --all
  has "$output" "holds no job"
}

@test "on_degraded drains behind the job, or refuses it, and the node stays out until the rail is back" {
  site_settings 'on_degraded = "drain"' 'max_drained = 2' '[[partitions]]' 'name = "new"' 'on_degraded = "refuse"'
  job_gives ok -N4
  lab fault link-down n1 0
  job_gives corrected -N4
  is "$(node_reason n1)" "fabric-check: link-down mlx5_0:1: observed Down (Polling), expected Active"
  health_checks n1 n1 n1 n1
  run -1 as_admin resume --verify n1
  is "$(drained_nodes)" n1
  lab heal
  health_checks n1 n1 n1
  is "$(drained_nodes)" ""

  lab fault rdma-drop n4 1
  run ! lab run timeout 60 srun -p new -N3 true
  has "$output" "error: n4: mlx5_1:1 is Active, but"
  is "$(drained_nodes)" n4
}

@test "a node that is drained for a rail in Init stays out, and a test tells of a rail that it finds lost" {
  site_settings 'on_degraded = "drain"' 'recheck_after = "1s"'
  job_gives ok -N4
  lab fault port-init n1 0
  job_gives corrected -N4
  # Two checks within one second count as one.
  sleep 1
  job_gives corrected -N4
  is "$(drained_nodes)" n1
  health_checks n1 n1 n1 n1
  is "$(drained_nodes)" n1
  lab heal
  health_checks n1 n1 n1
  is "$(drained_nodes)" ""

  lab fault link-down n3 1
  run -1 as_admin test n3
  has "$(events)" "degraded n3 mlx5_1:1"
}

@test "a card that has gone since the last job is named, and its rail is degraded" {
  job_gives ok -N4
  lab fault rail-absent n2 1
  run -0 lab run timeout 60 srun -N4 true
  has "$output" "[card-missing]"
  status_is "degraded n2 mlx5_1:1 card-missing"
  is "$(drained_nodes)" ""
}

@test "in observe, status shows what would have been drained, and only a Comment is written" {
  site_settings '[[partitions]]' 'name = "new"' 'mode = "observe"'
  job_gives ok -N4
  lab fault link-down n3 all
  before=$(our_calls | grep -v 'NODE\|PARTITION')
  lab run timeout 60 srun -p new -N3 true
  # It is in two partitions, and one of them only observes.
  health_checks n3 n3
  is "$(our_calls | grep -v 'NODE\|PARTITION')" "$before"
  is "$(drained_nodes)" ""
  status_is "would-drain n3 mlx5_0:1 link-down"
  lab heal
  health_checks n3
  status_is ""

  lab fault link-down n1 all
  health_checks n1
  is "$(drained_nodes)" n1
}

@test "a finding can be made lighter or turned off for the prolog" {
  lab fault rdma-drop n2 all
  site_settings '[findings]' 'port-unreachable = "warning"'
  job_gives warning -N4
  has "$stderr" "warning: n2: mlx5_0:1 is Active"
  site_settings '[findings]' 'port-unreachable = "off"'
  job_gives ok -N4
  is "$stderr$(drained_nodes)" ""
}

@test "the health check tests a node before its probation ends, and resumes it untested only with no partner" {
  site_settings 'probation = "1s"'
  lab fault rdma-drop n2 all
  run ! lab run timeout 60 srun -N4 true
  wait_until 30 nothing_runs
  sleep 1
  health_checks n2
  wait_until 10 logged "health: tested n2: failed"
  is "$(drained_nodes)" n2

  lab root scontrol update NodeName='n[1,3-4]' State=DRAIN Reason=away
  sleep 1
  health_checks n2
  is "$(drained_nodes)" "n1 n3 n4"
  status_is "probation n2 mlx5_0:1 port-unreachable"
  lab root scontrol update NodeName='n[1,3-4]' State=RESUME
  run ! lab run timeout 60 srun -N4 true
  wait_until 30 nothing_runs

  lab heal
  sleep 2
  health_checks n2
  wait_until 10 logged "health: tested n2: ok"
  status_is ""
  wait_until 10 events_are "drain n2 mlx5_0:1;resume n2 mlx5_0:1;drain n2 mlx5_0:1;resume n2 mlx5_0:1"
}

@test "a link that drops in mid-run reaches report on the login node, whoever sees it" {
  healthy=$(submit -N2 --wrap true)
  wait_until 30 job_is "$healthy" COMPLETED
  run -2 as_user report "$healthy"
  has "$output" "nothing is recorded"

  job=$(submit -N2 -w 'n[1-2]' --wrap "srun true; $mark; until [ -e enough ]; do sleep 0.1; done")
  wait_until 30 test -e "$LAB_DIR/ran.n1"
  lab fault link-down n1 0
  lab heal
  health_checks n1
  has "$(job_field "$job" admin_comment)" "/link-down/mlx5_0:1/n1}"
  lab fault link-down n2 1
  lab heal
  : >"$LAB_DIR/enough"
  wait_until 30 nothing_runs
  run -0 as_user report "$job"
  has "$output" "n1: mlx5_0:1 lost its link while the job ran"
  has "$output" "n2: mlx5_1:1 lost its link while the job ran"
  run -0 as_user report "$job" --json
  fits_schema <<<"$output"
  is "$(jq '.findings | length' <<<"$output")" 2
}

@test "a notify program that hangs delays no job, and one that others could change is not run" {
  put_file n2 /etc/note-event 755 <<END
#!/bin/sh
echo \$\$ >$LAB_DIR/hung
exec sleep 50
END
  lab fault link-down n2 0
  job_gives corrected -N4
  wait_until 10 test -s "$LAB_DIR/hung"
  lab on n2 kill "$(<"$LAB_DIR/hung")"
  wait_until 10 logged "notify: /etc/note-event: was killed"

  doctor_says() {
    printf 'notify = "%s"\n' "$1" | configure n1
    has "$(lab on n1 "$LAB_PREFIX/bin/fabric-check" doctor)" "$2"
  }
  lab on n1 sh -c 'cd /run && mkdir -m 1777 sticky && mkdir -m 777 open && for d in sticky open; do cp /etc/note-event $d; done &&
    ln -s /etc/note-event open/link && ln -s open/link via && cp /etc/note-event shared && chmod g+w shared'
  doctor_says /run/sticky/note-event "/run/sticky/note-event is told of changes"
  doctor_says /run/open/note-event "others than root can write /run/open"
  doctor_says /run/via "others than root can write /run/open"
  doctor_says /run/shared "others than root can write /run/shared"
  lab fault link-down n1 all
  health_checks n1
  wait_until 10 logged "notify: /run/shared: others than root can write"
  is "$(events)" ""
  lab on n1 rm -r /run/sticky /run/open /run/via /run/shared
}
