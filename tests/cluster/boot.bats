# Nodes that have only just booted, and whose InfiniBand links are still training.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load cluster

setup_file() { start_lab --nodes 3 --machine ib --prolog --conf ReturnToService=2; }

# Every port has then passed.
setup() {
  reset_lab
  is "$(lab run srun -N3 printenv FABRIC_CHECK_VERDICT | xargs)" "ok ok ok"
  wait_until 30 nothing_runs
}

reboot_node() {
  lab reboot "$@"
  wait_until 30 node_is "$1" idle
}

@test "a node whose links come up 30 s after it boots is not drained, and the job that met it runs later" {
  settings 'boot_grace = "40s"'
  reboot_node n2 30
  job=$(submit -N3 --wrap "srun sh -c '$mark; printenv FABRIC_CHECK_VERDICT'")
  wait_until 30 is_requeued "$job"
  has "$(job_field "$job" admin_comment)" "n2: mlx5_0:1 is Down (Polling); the node has only just booted [link-down]"
  wait_until 10 logged "did not drain n2: it is within boot_grace"
  is "$(nodes_marked)" ""

  wait_until 120 job_is "$job" COMPLETED
  has "$(job_output "$job" | head -n 1)" "an earlier run of this job was refused and requeued: n2: mlx5_0:1 is Down"
  is "$(job_output "$job" | tail -n +2 | xargs)" "ok ok ok"
  is "$(drained_nodes)" ""
}

@test "a node whose links never come up is drained after the grace" {
  reboot_node n2 never
  job=$(submit -N3 --wrap true)
  wait_until 30 logged "job $job: requeued the job (refusal 1)"
  for _ in 1 2; do run_hook n2 health; done
  is "$(drained_nodes)" ""

  settings 'boot_grace = "1s"'
  wait_until 60 node_is n2 drained
  has "$(node_reason n2)" "fabric-check: link-down mlx5_0:1"
}

@test "the health check drains it after the grace too" {
  reboot_node n2 never
  for _ in 1 2; do run_hook n2 health; done
  is "$(drained_nodes)" ""
  settings 'boot_grace = "1s"'
  run_hook n2 health
  is "$(drained_nodes)" n2
}

@test "a port that has been Active since the boot has no grace" {
  reboot_node n2
  run_hook n2 health
  lab fault link-down n2
  run ! lab run srun -N3 true
  lacks "$output" "only just booted"
  is "$(drained_nodes)" n2
}
