#!/usr/bin/env bats
# What a job is told while it runs, and when it has not succeeded. On four twins with two rails.
# shellcheck disable=SC2016,SC2119,SC2154

load watching

setup_file() { start_site --prolog; }

calls_to_controller() { lab root sdiag | awk '/REQUEST_(JOB_INFO_SINGLE|NODE_INFO_SINGLE|UPDATE_|JOB_NOTIFY)/ { print $1, $(NF - 2) }'; }

@test "a healthy job has one watcher on each node, hears nothing, and costs no call to the controller" {
  lab run srun -Q -N4 true
  wait_until 30 nothing_left
  lab root sdiag --reset
  job=$(submit -N4 --wrap 'srun --overlap ./work 0 & srun --overlap ./work 1; wait')
  wait_until 30 runs_on "$job" "n1 n2 n3 n4"
  for node in n1 n2 n3 n4; do wait_until 30 has_one_watcher "$node"; done
  sleep 3
  end_with 0 "$job"
  wait_until 30 nothing_left
  is "$(calls_to_controller)" ""
  is "$(job_output "$job")" ""
  wait_until 30 job_is "$job" COMPLETED
  [[ -n $(calls_to_controller) ]]
}

@test "a link's loss and its return get one line each, and a job that succeeds hears no more" {
  job=$(submit -N4 --wrap 'srun ./work 1')
  wait_until 30 runs_on "$job" "n1 n2 n3 n4"
  lab fault link-down n3 1
  wait_until 30 was_told "$job" "lost its link"
  lab heal
  wait_until 30 was_told "$job" "link back"
  end_with 0 "$job"
  wait_until 30 job_is "$job" COMPLETED
  mapfile -t told < <(our_lines "$job")
  is "${told[0]}" "fabric-check: warning: n3: mlx5_1:1 has lost its link [link-dropped]"
  [[ ${told[1]} =~ ^"fabric-check: n3: mlx5_1:1 has its link back, after "[0-9]+" s"$ && ${#told[@]} == 2 ]]
  has "$(lab run fabric-check report "$job")" "n3: mlx5_1:1 lost its link while the job ran"
  lacks "$(lab root scontrol show node n3)" interrupted/
}

@test "the answer names the port after an exit, a cancel and a time limit, with another step beside the job" {
  for ((trial = 0; trial < ${ENDING_TRIALS:-1}; trial++)); do
    lab root scontrol update NodeName=n3 Weight=1
    jobs=()
    for _ in exit cancel limit; do jobs+=("$(submit -N4 --wrap 'srun ./work 0')"); done
    for job in "${jobs[@]}"; do
      wait_until 30 runs_on "$job" "n1 n2 n3 n4"
      lab run srun -Q --jobid="$job" --overlap -N4 sh -c ': >"beside.$SLURM_JOB_ID"; exec ./work none' >>"$LAB_DIR/beside" 2>&1 3>&- &
      wait_until 30 test -e "$LAB_DIR/beside.$job"
    done
    lab fault link-down n3 0
    lab run scancel "${jobs[1]}"
    end_with 3 "${jobs[0]}"
    time_out "${jobs[2]}"
    wait_until 90 nothing_runs

    has_once "$(our_lines "${jobs[0]}")" "the job failed, and the fabric is the likely cause"
    has_once "$(our_lines "${jobs[1]}")" "the job was cancelled, after a fabric fault"
    has_once "$(our_lines "${jobs[2]}")" "the job ran out of time, and the fabric is the likely cause"
    for job in "${jobs[@]}"; do
      has_once "$(our_lines "$job")" "n3: mlx5_0:1 lost its link while the job ran, and is still not Active"
      has "$(our_lines "$job")" "add --exclude=n3"
      has "$(answer_in_report "$job")" "after a fabric fault: n3: mlx5_0:1 [link-dropped]"
    done
    lacks "$(<"$LAB_DIR/beside")" "the job"
    lab heal
    lab run srun -Q -N4 true
  done
  lab run fabric-check report --json "${jobs[0]}" | fits_schema
  has "$(lab on n2 fabric-check report "${jobs[0]}")" "after a fabric fault: n3"

  # The link is repaired, and has passed. After more trials than one it would count as coming and going.
  ((trial == 1)) || return 0
  wait_until 30 nothing_left
  run -0 lab run fabric-check status
  [[ $output =~ repeat\ +n3\ +mlx5_0:1.*"has interrupted jobs "[0-9]+" and "[0-9]+" within a week, so the node goes last" ]]
  run_hook n3 health
  is "$(weight_of n3) $(weight_of n2)" "1700000001 1"
}

@test "a crash, a kill, a stopped rank, a cancel and a time limit blame no port" {
  submit_on_all() { submit -N4 --fabric-check=on_fault=requeue --wrap "$1"; }
  crash=$(submit_on_all 'srun ./work 0')
  killed=$(submit_on_all 'srun --kill-on-bad-exit sh -c "./work 0; kill -KILL \$\$"')
  stopped=$(submit_on_all 'srun sh -c "./work 0; [ \$SLURM_PROCID != 2 ] || kill -STOP \$\$"')
  cancelled=$(submit_on_all 'srun ./work 0')
  for job in $crash $killed $stopped $cancelled; do wait_until 30 runs_on "$job" "n1 n2 n3 n4"; done
  end_with 139 "$crash" "$killed" "$stopped"
  lab run scancel "$cancelled"
  time_out "$stopped"
  wait_until 90 nothing_runs

  for job in $crash $killed; do
    is "$(our_lines "$job")" "fabric-check: the job failed, with no sign of a fabric fault: no link was lost; a new probe of all pairs of 4 nodes passed"
    has "$(answer_in_report "$job")" "with no sign of a fabric fault"
    is "$(job_state "$job") $(job_field "$job" RestartCnt)" "FAILED 0"
  done
  [[ $(our_lines "$stopped") == "fabric-check: the job ran out of time, with no sign of a fabric fault: no link was lost"* ]]
  has "$(answer_in_report "$stopped")" "no sign of a fabric fault"
  is "$(our_lines "$cancelled")" ""
  lacks "$(lab root scontrol show nodes)" fabric-check
}

@test "a port that dies while Active is named when the transport gives up, and so is one that only the last probe finds" {
  job=$(submit -N4 --wrap 'srun ./work 0')
  wait_until 30 runs_on "$job" "n1 n2 n3 n4"
  lab fault rdma-drop n3 0
  lose_traffic "$job" n2,n3
  wait_until 60 was_told "$job" "warning: n3: mlx5_0:1 is Active, but n1, n2 and n4 get no RDMA reply from it"
  wait_until 30 status_mentions port-unreachable
  lab run scancel "$job"
  wait_until 30 nothing_runs
  has "$(answer_in_report "$job")" "n3: mlx5_0:1 [port-unreachable]"

  lab heal
  lab run srun -Q -N4 true
  job=$(submit -N4 --wrap 'srun ./work 1')
  wait_until 30 runs_on "$job" "n1 n2 n3 n4"
  lab fault rdma-drop n2 1
  end_with 1 "$job"
  wait_until 60 job_is "$job" FAILED
  has "$(our_lines "$job")" "the job failed, and the fabric is the likely cause
fabric-check: warning: n2: mlx5_1:1 is Active"
}

@test "links that a whole switch loses are put down to it" {
  job=$(submit -N4 --wrap 'srun ./work 0')
  wait_until 30 runs_on "$job" "n1 n2 n3 n4"
  for node in n1 n2; do lab fault link-down "$node" 0; done
  end_with 1 "$job"
  wait_until 60 job_is "$job" FAILED
  has "$(our_lines "$job")" "n[1-2]: all of the job's links to switch ib1-leaf1 went down while it ran [switch-suspect]"
}

@test "srun's own job gets the answer once, with the prolog and with only the option, which records nothing" {
  for hooks in on off; do
    [[ $hooks == on ]] || lab reconfigure Prolog=/bin/true Epilog=/bin/true
    run -1 lab run srun -Q -N4 --fabric-check sh -c 'sleep 0.5; [ "$SLURM_PROCID" != 2 ]'
    has_once "$output" "the job failed, with no sign of a fabric fault: no link was lost; a new probe of all pairs of 4 nodes passed"
    wait_until 30 nothing_left
  done
  wait_until 30 nothing_runs
  lab run srun -N3 --fabric-check ./work 0 >"$LAB_DIR/out" 2>&1 3>&- &
  wait_until 30 grep -qsr n3 "$LAB_DIR" --include='began.*'
  job=$(lab root squeue --noheader --format=%A)
  wait_until 30 runs_on "$job" "n1 n2 n3"
  wait_until 30 has_one_watcher n2
  is "$(lab root ps -o user= -p "$(watchers_on n2)")" labuser
  lab fault link-down n2 0
  wait_until 30 grep -q "n2: mlx5_0:1 has lost its link" "$LAB_DIR/out"
  end_with 3 "$job"
  wait $! || status=$?
  is "$status" 3
  has_once "$(<"$LAB_DIR/out")" "n2: mlx5_0:1 lost its link while the job ran"
  lacks "$(lab root scontrol show nodes)" fabric-check
  wait_until 30 nothing_left
}

@test "a job goes on, and ends, when its watchers are killed or stopped, and nothing is left after many jobs" {
  job=$(submit -N4 --wrap 'srun ./work 0')
  wait_until 30 runs_on "$job" "n1 n2 n3 n4"
  for node in n1 n2; do wait_until 30 has_one_watcher "$node"; done
  lab root kill -STOP "$(watchers_on n1)"
  lab root kill -KILL "$(watchers_on n2)"
  end_with 3 "$job"
  wait_until 60 job_is "$job" FAILED
  wait_until 30 nothing_left
  is "$(drained_nodes)" ""

  for ((count = 0; count < ${WATCHED_JOBS:-12}; count++)); do submit -N2 --wrap "srun sh -c 'exit $((count % 4 == 0))'"; done
  wait_until 500 sh -c "[ -z \"\$('$lab_script' root squeue --noheader)\" ]"
  wait_until 30 nothing_left
}
