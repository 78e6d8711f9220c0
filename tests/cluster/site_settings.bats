# Authentication, accounting, users, addresses and requeueing, as real sites have them.
# shellcheck disable=SC2030,SC2031,SC2154
load site

# bats test_tags=slurm:2311
@test "under auth/slurm, jobs are checked and a dead node is drained" {
  start_site --with auth-slurm
  run ! lab root pgrep --exact munged
  checks_and_drains
}

@test "on configless nodes, jobs are checked and a dead node is drained" {
  start_site --with configless
  lab on n1 test ! -e /etc/slurm/slurm.conf
  checks_and_drains
}

# bats test_tags=slurmdbd
@test "under slurmdbd with limits enforced, jobs are checked and a dead node is drained" {
  start_site --with slurmdbd
  run ! lab run srun --account=other true
  has "$output" "Invalid account"
  checks_and_drains
}

@test "the prolog finds a dead rail on nodes that do not know the user" {
  start_site --with nss-slurm --prolog
  run -2 lab on n3 getent passwd labuser
  healthy_job_is_ok
  dead_rail_is_corrected
}

address_lookups() { lab root sdiag | sed -n 's/.*REQUEST_NODE_ALIAS_ADDRS.*count:\([0-9]*\).*/\1/p' | grep . || echo 0; }

# count_lookups SRUN_ARG...: runs a job, and sets lookups.
count_lookups() {
  lab root sdiag --reset
  run -0 --separate-stderr lab run srun --quiet -N4 "$@"
  wait_until 30 nothing_runs
  lookups=$(address_lookups)
}

# No name resolves on these nodes, which is worth a warning.
only_names_are_amiss() {
  is "$(tally "$output")" "4 ib 4 warning"
  is "$(grep -o '\[[a-z-]*\]$' <<<"$stderr" | sort -u)" "[name-unresolved]"
}

# Slurm may make look-ups of its own. Before 23.11 there are none: the addresses come with the job.
each_node_looks_addresses_up_once() {
  local unchecked show=(printenv FABRIC_CHECK_VERDICT FABRIC_CHECK_FABRIC)
  run -2 lab on n1 getent hosts n2
  count_lookups true
  unchecked=$lookups
  count_lookups --fabric-check "${show[@]}"
  only_names_are_amiss
  ((lookups <= unchecked + 4))

  enable_hooks
  count_lookups "${show[@]}"
  only_names_are_amiss
  ((lookups <= unchecked + 4))
  count_lookups --fabric-check=full "${show[@]}"
  has "$stderr" "round 3 of 3"
  ((lookups <= unchecked + 4))
}

@test "cloud nodes find each other, and a dead one is drained" {
  start_site --with cloud
  each_node_looks_addresses_up_once
  dead_node_is_drained
}

@test "dynamic nodes find each other, and a dead one is drained" {
  start_site --with dynamic
  each_node_looks_addresses_up_once
  # Before 23.11 that takes a job, since srun finds no such node without one.
  wait_until 30 nothing_runs
  run -0 lab root "$LAB_PREFIX/bin/fabric-check" test lab
  has "$output" "mlx5_1:1  ib      active"
  wait_until 30 nothing_runs
  dead_node_is_drained
}

@test "under JobRequeue=0 a refused job runs elsewhere, and may still not be requeued afterwards" {
  start_site --prolog --conf JobRequeue=0
  healthy_job_is_ok
  dead_node_is_drained
  job_completes_elsewhere
  has "$(lab root scontrol show job "$job")" "Requeue=0"
}

# bats test_tags=slurm:2302
@test "under JobRequeue=0 with ForceRequeueOnFail a refused job is requeued, and is not held" {
  start_site --prolog --conf JobRequeue=0 --conf PrologFlags=Alloc,DeferBatch,ForceRequeueOnFail
  healthy_job_is_ok
  dead_node_is_drained
  job_completes_elsewhere
}

@test "slurmd's health check drains a node although only slurmd knows where slurm.conf is" {
  start_site --with private-conf
  enable_hooks "HealthCheckProgram=$(hook_path health)" HealthCheckInterval=1
  lab on n2 test ! -e /etc/slurm/slurm.conf
  healthy_job_is_ok
  is "$(drained_nodes)" ""
  lab fault link-down n2 all
  wait_until 60 node_is n2 drained
  has "$(node_reason n2)" "fabric-check: link-down"
  is "$(drained_nodes)" n2
}
