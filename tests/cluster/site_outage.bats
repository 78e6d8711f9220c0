# What refused jobs cost the controller, and the lock that keeps their drains within the budget.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load site

setup() { start_lab --nodes 4 --prolog; }

# requests KIND: how many the controller has had since its counts were reset.
requests() { lab root sdiag | awk -v kind="REQUEST_$1" '$1 == kind && sub(/.*count:/, "") { count = $1 } END { print count + 0 }'; }

@test "with the budget spent, refused jobs fetch the node table twice a minute at most, and the partitions once" {
  break_nodes 'n[2-3]' 'max_drained = 1'
  run ! lab run srun -w n1,n2 true
  is "$(drained_nodes)" n2

  lab root sdiag --reset
  started=$SECONDS
  # squeue and sinfo fetch tables themselves, so the log tells when a job is back in the queue.
  for _ in 1 2 3 4; do
    job=$(submit -N2 --exclude=n4 --wrap true)
    wait_until 60 logged "job $job: requeued the job (refusal 1"
    wait_until 10 logged "job $job: did not drain n3: max_drained (1) is reached"
    lab root scontrol hold "$job"
  done
  (($(requests NODE_INFO) <= 2 + (SECONDS - started) / 30))
  is "$(requests JOB_INFO) $(requests PARTITION_INFO)" "0 1"
  is "$(drained_nodes)" n2

  # The budget is free again as soon as a node is back, and has seen that it is.
  lab root scontrol update NodeName=n2 State=RESUME
  settings
  run_hook n2 health
  break_nodes n3 'max_drained = 1'
  run ! lab run srun -w n1,n3 true
  is "$(drained_nodes)" n3
}

@test "a lock whose holder died is deleted by no waiter, and stops no drain once Slurm has removed it" {
  break_nodes n2 'timeout = "10s"'
  lab root sdiag --reset
  lab root scontrol create reservation ReservationName=fabric-check-lock Nodes=n4 Users=root StartTime=now EndTime=now+1
  lock_has_ended() { [[ $(lab root scontrol show reservation fabric-check-lock) != *State=ACTIVE* ]]; }
  wait_until 30 lock_has_ended
  run ! lab run srun -w 'n[1-2]' true
  # Slurm may have removed it by now, and then the only request is for the new holder's own.
  is "$(requests DELETE_RESERVATION)" "$(drained_nodes | wc -w)"

  lock_is_gone() { [[ $(lab root scontrol show reservation) != *fabric-check-lock* ]]; }
  wait_until 60 lock_is_gone
  [[ -n $(drained_nodes) ]] || run ! lab run srun -w 'n[1-2]' true
  is "$(drained_nodes)" n2
}
