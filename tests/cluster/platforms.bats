#!/usr/bin/env bats
# The stock settings of DeepOps, StackHPC and ParallelCluster, and nodes with no disk. docs/platforms.md describes them.
# shellcheck disable=SC2016,SC2119,SC2154

load role

start_platform() { start_lab --nodes 3 --machine ib-2rail --no-plugin --with ssh "$@"; }

# Slurm doubts for a moment that a resumed node responds.
all_are_idle() { wait_until 60 node_is 'n[1-3]' idle; }

# ran_for SCRIPT JOB: the nodes on which a script of the platform's ran for that job.
ran_for() { awk -v job="$2" '$2 == job { print $1 }' "$LAB_DIR/$1.runs" | sort | xargs; }

# The platform's own script still runs, once on each node.
jobs_are_checked_beside() {
  job=$(submit --wait -N3 --wrap 'srun printenv FABRIC_CHECK_VERDICT')
  # Slurm 22.05 complains of NONDRAINED_IDLE, which it does not know yet.
  is "$(tally "$(job_output "$job" | grep -v NONDRAINED_IDLE)")" "3 ok"
  wait_until 30 nothing_runs
  is "$(ran_for "$1" "$job")" "n1 n2 n3"
  lab fault rdma-drop n2 all
  run ! lab run srun --quiet -N3 touch ran
  [ ! -e "$LAB_DIR/ran" ]
  has "$(node_reason n2)" "fabric-check: port-unreachable"
}

@test "DeepOps: its prolog fails outside a job, which drains no node, and the role's wrapper cures that" {
  start_platform --with deepops
  run ! lab root srun --no-allocate -w n3 true
  wait_until 30 node_is n3 drained
  # A drain of the last two seconds would be taken for the test's own.
  sleep 3
  run -3 as_admin test n1 n3
  has "$output" "the site's prolog fails outside a job"
  is "$(drained_nodes)" n3
  lab root scontrol update NodeName=n3 State=RESUME
  all_are_idle
  run -3 as_admin survey
  has "$output" 'Not reached: n[1-3]: '
  has "$output" 'put this line before its own work: [ "$SLURM_JOB_ID" -lt 4294901760 ] || exit 0'
  is "$(drained_nodes)" ""
  all_are_idle

  printf '%s\n' "$output" | grep -v ^fabric-check: >"$LAB_DIR/first.toml"
  play "fabric_check_settings=$LAB_DIR/first.toml"
  all_are_idle
  set_up_with_role enforce
  has "$(<"$LAB_DIR/fabric-check.toml")" 'rails = ["mlx5_0", "mlx5_1"]'
  run -0 as_admin doctor --all
  jobs_are_checked_beside 50-prolog
  : >"$LAB_DIR/nhc.runs"
  lab on n1 /etc/fabric-check/health
  has "$(<"$LAB_DIR/nhc.runs")" n1
}

@test "DeepOps: doctor finds our script in the folder that its prolog runs" {
  start_platform --with deepops
  lacks "$(lab on n1 fabric-check doctor)" "Prolog runs the prolog script"
  lab on n1 ln -s "$(hook_path prolog)" /etc/site/prolog.d/00-all-fabric-check
  has "$(lab on n1 fabric-check doctor)" "ok      Prolog runs the prolog script"
}

@test "StackHPC: configless nodes are checked, and doctor prints the line without which none is resumed" {
  start_platform --with stackhpc --with configless
  set_up_with_role enforce
  run -1 as_admin doctor --all
  has "$output" "problem n[1-3]: the health script does not run on a drained node"
  has "$output" "set in the controller's slurm.conf: HealthCheckNodeState=IDLE"
  has "$output" "1 problem(s)"
  jobs_are_checked_beside slurm.epilog.clean
}

@test "ParallelCluster: our scripts join its folders, and doctor prints the line for power saving" {
  start_platform --with parallelcluster
  before=$(lab on n1 sh -c 'cat /etc/slurm/*.conf; ls -R /etc/site')
  set_up_with_role enforce
  run -1 as_admin doctor --all
  has "$output" "sched_interval=1,sbatch_wait_nodes"
  has "$output" "1 problem(s)"
  jobs_are_checked_beside 90_health_check
  play fabric_check_state=absent
  is "$(drained_nodes)" ""
  is "$(lab on n1 sh -c 'cat /etc/slurm/*.conf; ls -R /etc/site')" "$before"
}

@test "a node with no disk is drained for a card lost over a reboot, once it has the settings that doctor asks for" {
  start_lab --nodes 3 --machine ib --with stateless --prolog --conf ReturnToService=2
  lab reconfigure "HealthCheckProgram=$(hook_path health)"
  job_gives ok -N3
  run as_admin doctor --all
  has "$output" "advice  n[1-3]: this node forgets its ports at each boot"
  settings=$(as_admin survey | sed 's/^mode = .*/boot_grace = "0s"/')
  echo 'boot_grace = "0s"' | configure all
  lab fault rail-absent n2 0
  lab reboot n2
  wait_until 30 node_is n2 idle
  health_checks n2 n2
  is "$(drained_nodes)" ""
  configure all <<<"$settings"
  health_checks n2
  has "$(node_reason n2)" "fabric-check: fabric-missing"
  lacks "$(lab on n1 fabric-check doctor)" "forgets its ports"
}
