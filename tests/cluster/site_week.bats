#!/usr/bin/env bats
# An administrator's week, from the login node.
# shellcheck disable=SC2016,SC2119,SC2154
load admin

@test "a rail dies, then the node, and both are repaired" {
  start_site --with tree
  enable_hooks
  site_settings
  lab root scontrol update NodeName=n3 Comment='rack 12'
  health_checks n1 n2 n3 n4
  job_gives ok -N4
  run -0 as_user status
  is "$output" "fabric-check: 4 nodes: no known fault; 1 more node may be drained"

  # A rail dies.
  lab fault rdma-drop n3 0
  job_gives corrected -N4
  job_gives corrected -N4
  health_checks n3 n3 n3 n3
  run -1 as_user status
  [[ ${lines[1]} =~ ^degraded\ +n3\ +mlx5_0:1\ +port-unreachable\ +[0-9]+s ]]
  wait_until 30 events_are "degraded n3 mlx5_0:1"
  run -0 lab on n3 "$LAB_PREFIX/bin/fabric-check" node
  has "$output" "mlx5_0:1 is degraded: it was lost with port-unreachable"
  has "$(node_comment n3)" "rack 12 {fabric-check/1 degraded/"

  # The last one dies.
  lab fault link-down n3 1
  job=$(submit -N4 --wrap true)
  wait_until 60 logged "job $job: requeued the job"
  wait_until 30 nothing_runs
  is "$(drained_nodes)" n3
  status_is "drained n3 mlx5_0:1 port-unreachable;degraded n3 mlx5_0:1 port-unreachable;degraded n3 mlx5_1:1 link-down;refused n3 mlx5_0:1 port-unreachable"
  wait_until 30 events_are "degraded n3 mlx5_0:1;drain n3 mlx5_0:1;degraded n3 mlx5_1:1"
  run -1 as_user report "$job"
  has "$output" "error: n3: refused the job at"
  has "$output" "for mlx5_0:1 [port-unreachable]"
  lab root scancel "$job"
  run -0 as_admin ticket n3
  has "$output" "Reason       fabric-check: port-unreachable mlx5_0:1"
  has "$output" 'Other end    "ib1-leaf2" port 3, GUID 0x0000000000000102'$'\n'
  has "$output" 'Other end    "ib2-leaf2" port 3, GUID 0x0000000000000202 (last known, '
  has "$output" "Serial       TW000193"
  has "$output" "PCI address  0000:10:00.0"
  has "$output" "link_downed of mlx5_1:1 rose by 1"

  run -1 as_admin test n3
  has "$output" "n3: mlx5_0:1 is Active, but n1, n2 and n4 get no RDMA reply from it [port-unreachable]"
  is "${lines[-1]}" "fabric-check: failed: n3"
  run -1 as_admin resume --verify n3
  has "$output" "[port-unreachable]"
  is "$(drained_nodes)" n3

  # The repair.
  lab heal
  run -0 as_admin test n3
  is "${lines[-2]}" "fabric-check: ok: n3"
  has "${lines[-1]}" "still drained"
  run -0 as_admin resume --verify n3
  run -0 as_user status
  is "$output" "fabric-check: 4 nodes: no known fault; 1 more node may be drained; 1 refused job earlier, listed with --since"
  wait_until 10 events_are "degraded n3 mlx5_0:1;drain n3 mlx5_0:1;degraded n3 mlx5_1:1;resume n3 mlx5_0:1"
  has "$(node_comment n3)" "rack 12 {fabric-check/1 fault/"
  run -0 as_user status --since 1h
  has "$output" "job $job: refusal 1; ended"
  job_gives ok -N4
}

@test "a leaf that loses its uplinks is named, no node is drained, and the job runs elsewhere" {
  start_site --with tree --nodes 8 --machine ib
  enable_hooks
  site_settings 'max_drained = 8'
  job_gives ok -N8
  lab fault cut-switch n1 all
  lab fault cut-switch n2 all
  lab root scontrol update NodeName='n[7-8]' Weight=100
  job=$(submit -N6 --wrap "srun sh -c '$mark'")
  wait_until 60 logged "job $job: requeued the job (refusal 1, excluding n[1-2])"
  is "$(weight_of n1) $(weight_of n2) $(weight_of n3)" "1600000001 1600000001 1"
  has "$(job_field "$job" admin_comment)" "n[1-2]: RDMA is lost on just the paths through switch leaf1 [switch-suspect]"
  wait_until 60 job_is "$job" COMPLETED
  is "$(nodes_marked)" "n3 n4 n5 n6 n7 n8"
  status_is "switch n[1-2] leaf1 switch-suspect"

  # Its own pairs would have this job blame n2.
  run ! lab run timeout 60 srun -w 'n[2-6]' true
  has "$output" "through switch leaf1"
  wait_until 30 nothing_runs
  run -1 as_admin test n1
  has "$output" "through switch leaf1"
  is "$(drained_nodes)" ""
  is "$(events)" "switch n[1-2] leaf1"

  lab heal
  job_gives ok -w 'n[1-2]'
  status_is "switch n[1-2] leaf1 switch-suspect"
  job_gives ok -w 'n[2-3]'
  status_is ""
  is "$(node_comment n1)$(weight_of n1)" 1
}

@test "an idle neighbour tells a node that is alone on its leaf from that leaf" {
  start_site --with tree --nodes 6 --machine ib
  enable_hooks
  site_settings 'max_drained = 6' 'timeout = "45s"'
  lab fault cut-switch n1 all
  lab fault cut-switch n2 all
  run ! lab run timeout 60 srun -w 'n[2-6]' true
  wait_until 30 nothing_runs
  status_is "switch n[1-2] leaf1 switch-suspect"
  lab heal
  run -0 as_admin test n1
  has "$output" "switch leaf1 is no longer suspect"

  lab fault rdma-drop n2 all
  run ! lab run timeout 60 srun -w 'n[2-6]' true
  wait_until 30 nothing_runs
  status_is "drained n2 mlx5_0:1 port-unreachable"
}

@test "a healthy job makes no call to the controller, and a lasting fault writes its mark and its weight in one call" {
  start_site
  enable_hooks
  health_checks n1 n2 n3 n4
  before=$(our_calls)
  for _ in 1 2; do lab run srun -N4 true; done
  health_checks n1 n2 n3 n4
  is "$(our_calls)" "$before"

  lab fault rdma-drop n2 1
  writes=$(calls REQUEST_UPDATE_NODE)
  lab run srun -N4 true
  before=$(our_calls)
  for _ in 1 2; do lab run srun -N4 true; done
  is "$(our_calls)" "$before"
  health_checks n2 n2
  is "$(calls REQUEST_UPDATE_NODE) $(calls REQUEST_UPDATE_JOB)" "$((writes + 1)) 0"

  # Neither an overwritten Comment nor a lost history loses the mark.
  lab root scontrol update NodeName=n2 Comment=mine
  health_checks n2
  lab on n2 sh -c 'rm /var/lib/fabric-check/history-*'
  health_checks n2
  has "$(node_comment n2)" "mine {fabric-check/1 degraded/"
  lab heal
  job_gives ok -N4
  status_is ""
}

# bats test_tags=slurmdbd
@test "report reads accounting once the controller has forgotten the job" {
  start_site --with slurmdbd --nodes 2
  enable_hooks MinJobAge=2
  lab fault link-down n2 all
  job=$(submit -N2 --no-requeue --wrap true)
  wait_until 60 was_refused "$job"
  # Slurm accounts no comment for a job that is cancelled before its requeue is complete.
  wait_until 60 job_is "$job" PENDING
  lab run scancel "$job"
  forgotten() { ! lab root scontrol show job "$job" >/dev/null 2>&1; }
  purged() { lab root scontrol reconfigure && sleep 2 && forgotten; }
  wait_until 120 purged
  run -1 as_user report "$job" --json
  is "$(jq --raw-output '[.source, .findings[0].node, .findings[0].code] | join(" ")' <<<"$output")" "accounting n2 link-down"
  run -1 as_user status --since 30d --json
  is "$(jq .period.refused <<<"$output")" 1
  run -2 as_user report 99999
  has "$output" "nothing is recorded"
}
