# The job path: what the prolog does to healthy jobs, to faulty nodes and to the jobs on them.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load cluster

setup_file() { start_lab --nodes 4 --prolog; }
teardown() { remove_fake_port n2; }

# The kinds of request that the hooks can make, as the controller has counted them.
hook_requests() { lab root sdiag | grep -oE 'REQUEST_(NODE_INFO|JOB_INFO|PARTITION_INFO|UPDATE|JOB_REQUEUE|[A-Z]*_?RESERVATION)\w*' || true; }

@test "a healthy job is told nothing, logged once, and its hooks never call the controller" {
  lab root sdiag --reset
  run -0 lab run srun -N4 printenv FABRIC_CHECK_VERDICT FABRIC_CHECK_FABRIC
  is "$(sort <<<"$output" | uniq -c | xargs)" "4 ok 4 tcp"
  wait_until 30 nothing_left
  is "$(hook_requests)" ""
  has_once "$(all_logs)" "fabric-check"
  wait_until 10 logged ": ok: fabric tcp; checked all pairs of 4 nodes"

  break_nodes n2
  run ! lab run srun -N4 true
  has "$(hook_requests)" REQUEST_UPDATE_NODE
}

@test "a faulty node is drained, and its batch job is requeued unheld and completes elsewhere" {
  break_nodes n1
  job=$(submit -N3 --wrap "$mark; srun sh -c '$mark'")
  wait_until 60 job_is "$job" COMPLETED
  is "$(nodes_marked)" "n2 n3 n4"
  is "$(job_output "$job")" \
    "fabric-check: an earlier run of this job was refused and requeued: n1: has no ib port [fabric-missing]"
  is "$(job_field "$job" RestartCnt)" 1
  has "$(lab root scontrol show job "$job")" "ExcNodeList=(null)"
  has "$(job_field "$job" admin_comment)" "fabric-check: refusal 1: n1: has no ib port [fabric-missing] {fabric-check/1 refused/"
  is "$(drained_nodes)" n1
  is "$(node_reason n1)" "$fault_reason"
  lacks "$(lab root scontrol show reservation)" fabric-check-lock
  for decision in "failed: " "drained n1: $fault_reason" "requeued the job (refusal 1)" "ok: "; do
    has_once "$(all_logs)" "job $job: $decision"
  done
  wait_until 30 nothing_left
}

@test "a drain's reason gives the port, what was seen and what was expected" {
  fake_port n2
  lab run srun -N4 true
  is "$(drained_nodes)" ""

  break_nodes n2
  run ! lab run srun -N4 true
  is "$(node_reason n2)" "fabric-check: link-down mlx4_0:1: observed Down (Polling), expected Active"
}

@test "a node is not excluded if the job's constraint would then leave too few" {
  lab reconfigure 'NodeName=n[1-4] CPUs=8 RealMemory=8000 Features=any'
  lab root scontrol update 'NodeName=n[1-2]' AvailableFeatures=big ActiveFeatures=big
  break_nodes n2 'max_drained = 0'
  job=$(submit -N2 --constraint=big --wrap true)
  wait_until 30 is_requeued "$job"
  has "$(lab root scontrol show job "$job")" "ExcNodeList=(null)"
}

@test "jobs that race drain no more nodes than max_drained" {
  for budget in 1 2; do
    reset_lab
    break_nodes 'n[1-4]' "max_drained = $budget"
    for node in n1 n3; do gate_prolog "$node"; done
    jobs=("$(submit -w 'n[1-2]' --wrap true)" "$(submit -w 'n[3-4]' --wrap true)")
    for job in "${jobs[@]}"; do wait_until 30 job_is "$job" RUNNING; done
    open_gate
    for job in "${jobs[@]}"; do wait_until 30 logged "job $job: requeued"; done
    is "$(drained_nodes | wc -w)" "$budget"
    wait_until 10 logged "did not drain"
  done
}

@test "nothing is drained while another node holds the lock, and the job is still requeued" {
  break_nodes n2 'timeout = "10s"'
  lab root scontrol create reservation Reservation=fabric-check-lock Nodes=n4 Users=root StartTime=now Duration=5
  job=$(submit -w 'n[1-2]' --wrap true)
  wait_until 30 is_requeued "$job"
  drained=$(drained_nodes)
  lab root scontrol delete Reservation=fabric-check-lock
  is "$drained" ""
  wait_until 10 logged "drained nothing: another node holds the reservation fabric-check-lock"
}

@test "an administrator's drain, made during the check, keeps its reason" {
  break_nodes 'n[2-3]' 'max_drained = 4'
  gate_prolog n1
  job=$(submit -N4 --wrap true)
  wait_at_gate
  lab root scontrol update NodeName=n2 State=DRAIN Reason="bad fan"
  open_gate
  wait_until 30 is_requeued "$job"
  is "$(node_reason n2)" "bad fan"
  is "$(node_reason n3)" "$fault_reason"
}

@test "refusing an array task leaves its siblings alone, also when it has the array's id" {
  break_nodes n4
  # The first task runs on n[1-2], and the last, which keeps the array's id, on n[3-4].
  array=$(submit -N2 --exclusive --array=0-1 --wrap 'until [ -e finish ]; do sleep 0.1; done')
  wait_until 30 logged "job $array: requeued"
  is "$(job_field "${array}_0" State) $(job_field "${array}_0" RestartCnt)" "RUNNING 0"
  is "$(job_field "${array}_0" admin_comment)" "(null)"
  has "$(lab root scontrol show job "${array}_0")" "ExcNodeList=(null)"
  is "$(job_field "${array}_1" RestartCnt)" 1
}

@test "refusing the first task of an array leaves the last alone" {
  break_nodes n1
  # A task that is still pending would have to wait behind the refused one.
  gate_prolog n1
  array=$(submit -N2 --exclusive --array=0-1 --wrap 'until [ -e finish ]; do sleep 0.1; done')
  wait_until 30 job_is "${array}_1" RUNNING
  open_gate
  wait_until 30 logged "requeued the job"
  is "$(job_field "${array}_0" RestartCnt)" 1
  is "$(job_field "${array}_1" State) $(job_field "${array}_1" RestartCnt)" "RUNNING 0"
}

@test "a heterogeneous job is requeued whole, whichever component is refused" {
  free_srun_ports
  echo -e "#!/bin/sh\nsrun --het-group=0,1 sh -c '$mark'" >"$LAB_DIR/script"
  job=$(submit -w 'n[1-2]' : -w 'n[3-4]' script)
  wait_until 60 test -e "$LAB_DIR/ran.n4"
  wait_until 30 nothing_runs
  is "$(job_output "$job")" ""

  for node in n2 n4; do
    lab reset
    free_srun_ports
    rm -f "$LAB_DIR"/ran.*
    break_nodes "$node"
    job=$(submit -w 'n[1-2]' : -w 'n[3-4]' script)
    wait_until 30 logged "requeued the job"
    wait_until 30 nothing_runs
    is "$(lab root squeue --noheader --Format=State,RestartCnt | xargs)" "PENDING 1 PENDING 1"
    is "$(drained_nodes)" "$node"
    lacks "$(nodes_marked)" "$node"
  done
}

@test "a heterogeneous job that cannot be requeued fails, although its script's component is healthy" {
  break_nodes n4
  echo -e "#!/bin/sh\nsleep 600" >"$LAB_DIR/script"
  job=$(submit --no-requeue -w 'n[1-2]' : -w 'n[3-4]' script)
  wait_until 30 logged "failed the job, which cannot be requeued"
  wait_until 30 nothing_runs
  is "$(job_state "$job" | xargs)" "FAILED FAILED"
}

@test "srun and salloc are told why, exit non-zero and run nothing" {
  for command in srun salloc; do
    reset_lab
    lab run "$command" -N4 true
    break_nodes n2
    run ! lab run "$command" -N4 sh -c "$mark"
    has_once "$output" "error: n2: has no ib port"
    has "$output" "remedy: "
    has "$output" "to run on other nodes, add --exclude=n2"
    has "$output" "if the job needs no fabric, add --fabric-check=off"
    is "$(nodes_marked)" ""
    is "$(drained_nodes)" n2
  done
}

@test "a job that is cancelled during the check stays cancelled" {
  break_nodes n2
  gate_prolog n1
  job=$(submit -N4 --wrap "$mark")
  wait_at_gate
  # Slurm skips the prolog of a node that hears of the cancel first.
  for rank in 1 2 3; do wait_until 30 lab on "n$((rank + 1))" test -S "/run/fabric-check/prolog/$job.$rank"; done
  lab run scancel "$job"
  open_gate
  wait_until 30 job_is "$job" CANCELLED
  wait_until 10 logged "job $job: not requeued"
  is "$(job_field "$job" RestartCnt)" 0
  is "$(nodes_marked)" ""
}

@test "a user's warn or off waives the refusal, and never the drain" {
  for command in "srun --fabric-check=warn" "sbatch --fabric-check=off" "sbatch --fabric-check=warn"; do
    reset_lab
    break_nodes n2
    if [[ $command == srun* ]]; then
      lab run srun -N4 "${command#* }" sh -c "$mark"
    else
      job=$(submit -N4 "${command#* }" --wrap "srun sh -c '$mark'")
      wait_until 30 job_is "$job" COMPLETED
    fi
    is "$(nodes_marked)" "n1 n2 n3 n4"
    is "$(drained_nodes)" n2
    wait_until 10 logged "its user waived the refusal"
  done
}

@test "with allow_waiver = false nothing is waived" {
  break_nodes n2 'allow_waiver = false'
  job=$(submit -N4 --fabric-check=off --wrap "$mark")
  wait_until 30 is_requeued "$job"
  is "$(nodes_marked)" ""
}

@test "observe logs the same decisions and changes nothing" {
  break_nodes n2 'mode = "observe"'
  job=$(submit -N3 --wrap "srun sh -c '$mark; env | grep FABRIC_CHECK || true'")
  wait_until 30 job_is "$job" COMPLETED
  is "$(nodes_marked)" "n1 n2 n3"
  is "$(job_output "$job")$(drained_nodes)" ""
  is "$(job_field "$job" admin_comment)" "(null)"
  wait_until 10 logged "would drain n2: $fault_reason"
  wait_until 10 logged "would requeue the job (refusal 1, excluding n2)"
  run -1 lab on n2 fabric-check report "$job"
}

@test "mode off, and a one-node job, check nothing" {
  break_nodes n2
  lab run srun -w n2 true
  break_nodes n2 'mode = "off"'
  lab run srun -N4 true
  is "$(drained_nodes)$(all_logs | grep fabric-check)" ""
}

@test "the stored result reaches the script and its steps, and its warning is printed once" {
  spoil_first_name
  job=$(submit -N4 --wrap 'echo "script $FABRIC_CHECK_VERDICT"
    for nodes in 4 2; do srun -N$nodes -n$nodes sh -c "echo step \$FABRIC_CHECK_VERDICT"; done')
  wait_until 30 job_is "$job" COMPLETED
  output=$(job_output "$job")
  has_once "$output" "resolves to 127.0.1.1"
  has_once "$output" "script warning"
  is "$(grep -c '^step warning' <<<"$output")" 6
}

@test "report shows a stored result, with what was done, to any user on the job's nodes" {
  job=$(submit -N4 --wrap true)
  wait_until 30 job_is "$job" COMPLETED
  run -0 lab run srun -w n3 fabric-check report "$job"
  has "$output" "job $job on n[1-4]"
  has "$output" "fabric-check: ok"
  lab on n3 fabric-check report "$job" --json | fits_schema

  break_nodes n2
  job=$(submit -N4 --wrap true)
  wait_until 30 is_requeued "$job"
  wait_until 30 lab on n3 test -e "/var/lib/fabric-check/reports/$job"
  run -1 lab on n3 fabric-check report "$job"
  has "$output" "action: drained n2"
  run -1 lab on n3 fabric-check report "$job" --json
  fits_schema <<<"$output"
  is "$(jq -r '.verdict, .findings[0].node, .findings[0].code' <<<"$output" | xargs)" "failed n2 fabric-missing"
  run -2 lab on n3 fabric-check report 999999
  has "$output" "no result for job 999999"
}

@test "the epilog records a link drop that happened during the job" {
  fake_port n2
  job=$(submit -N4 --wrap 'touch started; until [ -e finish ]; do sleep 0.1; done')
  wait_until 30 test -e "$LAB_DIR/started"
  lab on n2 sh -c "echo 9 >$fake_port_path/counters/link_downed"
  touch "$LAB_DIR/finish"
  wait_until 30 job_is "$job" COMPLETED
  has_once "$(all_logs)" "job $job: link_downed of mlx4_0:1 rose by 2 during the job"
  has "$(lab on n2 fabric-check report "$job")" "during the job: link_downed of mlx4_0:1 rose by 2"
  lab on n2 fabric-check report "$job" --json | fits_schema
  lacks "$(lab on n1 fabric-check report "$job")" "during the job"
}

@test "the hooks run beside other scripts, from a wrapper or through a pattern" {
  for node in $(lab nodes); do
    lab on "$node" sh -e <<END
mkdir -p /etc/slurm/prolog.d
ln -sf $(hook_path prolog) /etc/slurm/prolog.d/50-fabric-check
printf '#!/bin/sh\ntouch $LAB_DIR/other.\$SLURMD_NODENAME\n' | tee /etc/slurm/wrapper >/etc/slurm/prolog.d/10-other
echo $(hook_path prolog) >>/etc/slurm/wrapper
chmod 755 /etc/slurm/wrapper /etc/slurm/prolog.d/10-other
END
  done
  break_nodes n2
  for prolog in /etc/slurm/wrapper '/etc/slurm/prolog.d/*'; do
    lab reconfigure "Prolog=$prolog"
    has "$(lab on n1 fabric-check doctor)" "ok      Prolog runs the prolog script"
    is "$(lab run srun -w n1,n3 printenv FABRIC_CHECK_VERDICT | xargs)" "ok ok"
    rm "$LAB_DIR"/other.n{1,3}
    run ! lab run srun -N4 true
    is "$(node_reason n2)" "$fault_reason"
    lab root fabric-check resume n2
  done
}

@test "without PrologFlags=Alloc a prolog checks its own node and waits for nobody" {
  lab reconfigure PrologFlags=Serial
  # With this timeout, a prolog that waited for the node on which none runs would outlast the test's patience.
  break_nodes n3 'timeout = "55s"'
  job=$(submit -w 'n[1-2]' --wrap "$mark")
  wait_until 15 job_is "$job" COMPLETED
  is "$(nodes_marked)$(drained_nodes)" n1

  job=$(submit -w 'n[3-4]' --wrap "$mark")
  wait_until 30 is_requeued "$job"
  is "$(nodes_marked) $(drained_nodes)" "n1 n3"
}
