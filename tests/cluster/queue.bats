#!/usr/bin/env bats
# What a refusal and an outage do to the queue, on four twins with two rails.
# shellcheck disable=SC2016,SC2030,SC2031,SC2119,SC2154
load admin

# A job that waited out its credential would outlast these tests' patience.
start_patient_site() {
  start_site --prolog --conf AuthInfo=cred_expire=120 --conf PriorityType=priority/multifactor
  job_gives ok -N4
}

log_start='echo "$SLURM_JOB_NAME ${FABRIC_CHECK_VERDICT:-unchecked} ${SLURM_RESTART_COUNT:-none}" >>starts'
starts() { paste -sd';' "$LAB_DIR/starts"; }
excluded_by() { lab root scontrol show hostnames "$(lab root squeue --noheader --jobs="$1" --format=%x)" | sort | xargs; }
queue_is_empty() { [[ -z $(lab root squeue --noheader) ]]; }
job_seconds() { date -d "$(job_field "$1" "$2")" +%s; }
partition_state() { lab root scontrol update PartitionName=lab "State=$1"; }
no_follower() { no_process --full 'fabric-check internal-follow '; }

@test "a refused job runs again before later jobs, checked, and sees no restart" {
  start_patient_site
  for _ in $(seq "${RESTART_TRIALS:-2}"); do
    rm -f "$LAB_DIR/starts"
    lab fault link-down n2 all
    partition_state DOWN
    job=$(submit -J first -N3 --exclusive --no-requeue --wrap "$log_start")
    for _ in 1 2; do submit -J later -N2 --exclusive --wrap "$log_start"; done
    partition_state UP
    wait_until 60 queue_is_empty
    is "$(starts)" "first ok none;later ok none;later ok none"
    is "$(job_field "$job" RestartCnt) $(job_field "$job" PriorityLong) $(job_field "$job" Requeue)" "1 1 0"
    echo "# from the refusal to the start: $(($(job_seconds "$job" StartTime) - $(job_field "$job" admin_comment | grep -oPm1 'refused/\K\d+' | head -n 1))) s" >&3
    lacks "$(job_field "$job" admin_comment)$(lab root scontrol show reservations)" pinned
    lab heal
    wait_until 30 comes_back n2
    wait_until 30 node_is n2 idle
  done
  is "$(lab root scontrol show reservations)" "No reservations in the system"
}

@test "in an outage no job runs, fails or is held, and after the repair each runs once" {
  start_site --prolog
  job_gives ok -N4
  lab fault link-down all all
  lab root sdiag --reset
  jobs=()
  for number in $(seq "${OUTAGE_JOBS:-4}"); do
    options=()
    ((number % 2)) || options=(--no-requeue)
    jobs+=("$(submit -J "job$number" -N4 --exclusive "${options[@]}" --wrap "$log_start")")
  done
  for job in "${jobs[@]}"; do wait_until 600 logged "job $job: requeued the job (refusal ${OUTAGE_REFUSALS:-2})"; done
  echo "# $(lab root sdiag | awk '$1 ~ /^REQUEST_/ { name = $1; sub(/.*count:/, ""); printf "%s %s; ", name, $1 }')" >&3
  [ ! -e "$LAB_DIR/starts" ]
  is "$(drained_nodes) $(lab root squeue --noheader --format=%Q | grep -vc '^0$')" " ${#jobs[@]}"

  # A repair in the middle of a check would give that job a correction.
  partition_state DOWN
  wait_until 60 nothing_runs
  wait_until 60 no_follower
  lab heal
  health_checks n1 n2 n3 n4
  wait_until 10 logged "ended the wait of job"
  partition_state UP
  wait_until 300 queue_is_empty
  is "$(sort -V "$LAB_DIR/starts")" "$(seq --format='job%g ok none' "${#jobs[@]}")"
  is "$(job_field "${jobs[0]}" Requeue) $(job_field "${jobs[1]}" Requeue)" "1 0"
}

@test "an exclusion goes with its cause, the user's own stays, and a node that is down replaces none" {
  start_patient_site
  settings 'max_drained = 0'
  lab fault link-down n2 all
  lab root scontrol update NodeName=n4 State=DOWN Reason=away
  job=$(submit -N3 --wrap true)
  wait_until 30 logged "job $job: requeued the job (refusal 1); it waits"
  lab run scancel "$job"
  lab root scontrol update NodeName=n4 State=RESUME
  wait_until 30 node_is n4 idle

  blocker=$(submit -w n3 --exclusive --wrap 'sleep 600')
  job=$(submit -N2 --exclusive --exclude=n4 --wrap true)
  wait_until 30 logged "job $job: requeued the job (refusal 1, excluding n2)"
  health_checks n2
  is "$(excluded_by "$job")" "n2 n4"
  lab heal
  wait_until 60 no_follower
  lab run scontrol hold "$job"
  lifted() { health_checks n2 && [[ $(excluded_by "$job") == n4 ]]; }
  wait_until 30 lifted
  is "$(job_field "$job" PriorityLong)" 0
  lab run scontrol release "$job"
  wait_until 200 job_is "$job" COMPLETED
  job_is "$blocker" RUNNING
}

@test "release --all takes back a waiting job's exclusion and priority, and ends its wait" {
  start_site --prolog --conf PriorityType=priority/multifactor
  job_gives ok -N4
  settings 'max_drained = 0'
  lab fault link-down n2 all
  submit -w n3 --exclusive --wrap 'sleep 600'
  excluding=$(submit -N2 --exclusive --exclude=n4 --wrap true)
  wait_until 30 logged "job $excluding: requeued the job (refusal 1, excluding n2)"
  wait_until 60 no_follower
  lab run scontrol hold "$excluding"
  waiting=$(submit -w 'n[1-2]' --wrap true)
  wait_until 120 logged "job $waiting: requeued the job (refusal 3); it waits"
  is_waiting() { (($(job_seconds "$waiting" EligibleTime) - $(job_seconds "$waiting" SubmitTime) == 40)); }
  wait_until 30 is_waiting
  has "$(job_field "$waiting" admin_comment)" pinned

  settings 'mode = "off"'
  run -0 as_admin release --all
  has "$output" "ended the wait of job $waiting"
  lacks "$(job_field "$waiting" admin_comment)" pinned
  is "$(excluded_by "$excluding") $(job_field "$excluding" PriorityLong)" "n4 0"
  wait_until 60 job_is "$waiting" COMPLETED
}

@test "release --all leaves a job its place under priority/basic" {
  start_site --prolog --conf PriorityType=priority/basic
  job_gives ok -N4
  lab fault link-down n2 all
  refused=$(submit -w 'n[1-2]' --wrap true)
  wait_until 60 logged "job $refused: requeued the job"
  wait_until 60 no_follower
  later=$(submit -w 'n[1-2]' --wrap true)
  has "$(job_field "$refused" admin_comment)" pinned
  run -0 as_admin release --all
  lacks "$(job_field "$refused" admin_comment)" pinned
  (($(job_field "$refused" PriorityLong) > $(job_field "$later" PriorityLong)))
}

@test "a degraded node goes last, and gets the site's weight back" {
  start_patient_site
  is "$(lab run srun -N2 printenv SLURM_JOB_NODELIST | uniq)" "n[1-2]"
  lab fault link-down n2 0
  job_gives corrected -N4
  is "$(lab run srun -N3 printenv SLURM_JOB_NODELIST | uniq)" "n[1,3-4]"
  lab root scontrol update NodeName=n2 Weight=5
  health_checks n2
  is "$(weight_of n2)" 1700000005
  as_admin resume --all
  is "$(weight_of n2)" 5
  health_checks n2
  lab heal
  job_gives ok -N4
  is "$(weight_of n2)" 5

  settings 'mode = "observe"'
  lab fault link-down n2 0
  lab run srun -N4 true
  health_checks n2
  has "$(node_comment n2) $(weight_of n2)" "} 5"
}

@test "a job whose prolog Slurm has skipped is checked by the plugin" {
  start_site --prolog
  job_gives ok -N4
  for node in $(lab nodes); do before_prolog "$node" 'exit 0'; done
  job=$(submit -J alone -N1 --wrap "$log_start")
  wait_until 30 job_is "$job" COMPLETED
  is "$(starts)" "alone unchecked none"
  lab fault rdma-drop n3 0
  job=$(submit -N4 --wrap 'srun printenv FABRIC_CHECK_VERDICT MV2_IBA_HCA >seen')
  wait_until 60 job_is "$job" COMPLETED
  is "$(tally "$(<"$LAB_DIR/seen")")" "4 corrected 4 mlx5_1"

  lab fault link-down n2 all
  job=$(submit -N4 --no-requeue --wrap "$mark")
  wait_until 60 is_requeued "$job"
  wait_until 30 job_is "$job" PENDING
  is "$(nodes_marked) $(job_field "$job" Requeue) $(drained_nodes)" " 0 n2"
  lab heal
  wait_until 30 comes_back n2
  wait_until 120 job_is "$job" COMPLETED

  lab fault link-down n2 all
  lab reconfigure Prolog=/bin/true
  job=$(submit -N4 --wrap "$mark")
  wait_until 60 job_is "$job" COMPLETED
}

@test "a job that began before the site had our prolog is left alone" {
  start_site --prolog
  job=$(submit --hold -N4 --wrap 'touch begun; until [ -e go ]; do sleep 0.1; done; srun printenv FABRIC_CHECK_VERDICT >seen; true')
  for node in $(lab nodes); do
    before_prolog "$node" "[ \$SLURM_JOB_ID != $job ] || exit 0"
    lab on "$node" rm -f /run/fabric-check/has-prolog
  done
  lab run scontrol release "$job"
  wait_until 30 test -e "$LAB_DIR/begun"
  # Slurm keeps a job's start to the second.
  sleep 1
  is "$(lab run srun -N4 printenv FABRIC_CHECK_VERDICT | uniq)" ok
  touch "$LAB_DIR/go"
  wait_until 30 job_is "$job" COMPLETED
  is "$(<"$LAB_DIR/seen")" ""
}

@test "a job whose prolog Slurm has skipped on some nodes is checked, whether or not the script's is among them" {
  start_site --prolog
  job_gives ok -N4
  for node in n1 n3; do before_prolog "$node" 'exit 0'; done
  job=$(submit -J some -N4 --wrap "$log_start")
  wait_until 60 job_is "$job" COMPLETED
  is "$(starts)$(job_output "$job")" "some ok none"

  settings 'timeout = "10s"'
  lab fault link-down n3 all
  job=$(submit -w 'n[2-4]' --wrap "srun sh -c '$mark'")
  wait_until 60 is_requeued "$job"
  lacks "$(nodes_marked)" n3
  is "$(drained_nodes)" n3
}

@test "a refusal stands though there is no room to store it, and the controller is away" {
  start_site --prolog
  site_settings 'timeout = "10s"'
  job_gives ok -N4
  lab fault link-down n2 all
  lab fault disk-full all
  check_job_with_controller_stopped
  wait_until 60 grep -qs "job refused before it started" "$LAB_DIR/slurm-$job.out" || true
  lab root kill -CONT "$controller"
  has "$(job_output "$job")" "there was no room to store the cause"
  is "$(nodes_marked)" ""
}

@test "a dependency outlasts a refusal, and a job that its user cancels meanwhile frees its nodes" {
  start_patient_site
  lab fault link-down n1 all
  job=$(submit -J first -N3 --nice=5 --wrap "$log_start")
  submit -J after --dependency="afterok:$job" -N2 --wrap "$log_start"
  wait_until 60 queue_is_empty
  is "$(starts) $(job_field "$job" Nice)" "first ok none;after ok none 5"

  settings 'max_drained = 2'
  lab fault link-down n2 all
  job=$(submit -N2 --wrap "$mark")
  wait_until 30 logged "job $job: requeued"
  lab run scancel "$job"
  no_reservations() { [[ $(lab root scontrol show reservations) == No* ]]; }
  wait_until 30 no_reservations
}

@test "a refusal puts no job ahead of one that was before it" {
  start_patient_site
  settings 'max_drained = 0'
  blocker=$(submit -w n4 --exclusive --time=10 --wrap 'until [ -e finish ]; do sleep 0.1; done')
  wait_until 30 job_is "$blocker" RUNNING
  earlier=$(submit -J earlier -w 'n[2-4]' --exclusive --time=1 --wrap "$log_start")
  lab fault link-down n1 all
  # Backfill starts it past the earlier job. After its refusal it needs the same nodes as that one.
  job=$(submit -J refused -N3 --exclusive --time=1 --wrap "$log_start")
  wait_until 90 logged "job $job: requeued"
  is_due() { (($(date -d "$(job_field "$job" EligibleTime)" +%s) < $(date +%s))); }
  wait_until 60 is_due
  is "$(job_field "$job" PriorityLong)" "$(job_field "$earlier" PriorityLong)"
  touch "$LAB_DIR/finish"
  wait_until 90 queue_is_empty
  is "$(starts)" "earlier ok none;refused ok none"
}

@test "a job in a reservation, and a heterogeneous one, run again soon" {
  start_patient_site
  lab root scontrol create reservation ReservationName=course StartTime=now Duration=60 Nodes='n[1-3]' Users=-nobody
  lab fault link-down n1 all
  job=$(submit -J reserved --reservation=course -N2 --wrap "$log_start; printenv SLURM_JOB_NODELIST >nodes")
  wait_until 60 queue_is_empty
  is "$(starts) $(<"$LAB_DIR/nodes") $(job_field "$job" RestartCnt)" "reserved ok none n[2-3] 1"
  lab root scontrol delete ReservationName=course
  lab heal
  wait_until 30 comes_back n1
  wait_until 30 node_is n1 idle

  lab fault link-down n1 all
  echo -e "#!/bin/sh\n$log_start" >"$LAB_DIR/script"
  job=$(submit -J parts -N2 --exclusive : -N1 --exclusive script)
  wait_until 90 queue_is_empty
  is "$(starts)" "reserved ok none;parts ok none"
  wait_until 10 logged "requeued the job"
}

@test "a controller that restarts during a prolog strands no job" {
  start_site --prolog
  gate_prolog n1
  job=$(submit -N4 --wrap "$log_start")
  wait_at_gate
  lab restart controller
  open_gate
  wait_until 90 job_is "$job" COMPLETED
  lacks "$(starts)" unchecked
}

@test "a job that is suspended as it starts is requeued with its count" {
  start_patient_site
  lab fault link-down n2 all
  gate_prolog n1
  job=$(submit -w 'n[1-2]' --wrap "$mark")
  wait_at_gate
  lab root scontrol suspend "$job"
  open_gate
  wait_until 60 is_requeued "$job"
  is "$(nodes_marked)" ""
}

@test "refusals are counted although the platform overwrites AdminComment" {
  start_site --prolog
  job_gives ok -N4
  before_prolog n1 'scontrol update JobId=$SLURM_JOB_ID AdminComment=theirs'
  job=$(submit -w 'n[1-2]' --fabric-check=fabric=efa --wrap "$mark")
  wait_until 120 logged "job $job: requeued the job (refusal 3, held)"
  has "$(job_field "$job" admin_comment)" theirs
  is "$(nodes_marked)$(drained_nodes)" ""
}
