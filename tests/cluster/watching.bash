# For tests of what becomes of a job whose fabric fails under it.
# shellcheck shell=bash disable=SC2154

load ../cluster/site

teardown() { :; }

# The task that the jobs run: `work RAIL|none` holds that rail's device open until its job is given a status to end with.
setup() {
  reset_lab
  install -m 755 /dev/stdin "$LAB_DIR/work" <<'END'
#!/bin/sh
[ "$1" = none ] || exec 3<>"/dev/infiniband/uverbs$1"
echo "$SLURMD_NODENAME" >>"began.$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0}"
end="end.$SLURM_JOB_ID${SLURM_RESTART_COUNT:+.restarted}"
until [ -s "$end" ]; do sleep 0.5; done
exit "$(cat "$end")"
END
}

# nodes_of_run JOB RESTARTS
nodes_of_run() { sort -uV "$LAB_DIR/began.$1.$2" 2>/dev/null | paste -sd' '; }
runs_on() { [[ $(nodes_of_run "$1" "${3:-0}") == "$2" ]]; }

# end_with STATUS JOB...
end_with() {
  local job
  for job in "${@:2}"; do echo "$1" >"$LAB_DIR/end.$job"; done
}

# Slurm looks at time limits every 30 s, and rejects an end that has passed when the request arrives.
time_out() {
  local job
  for job; do wait_until 30 lab root scontrol update JobId="$job" EndTime=now+2; done
}

was_told() { grep -qsF -- "$2" "$LAB_DIR/slurm-$1.out"; }
our_lines() { job_output "$1" | grep -o 'fabric-check: .*' || true; }
answer_in_report() { lab run fabric-check report --json "$1" | jq --raw-output .answer.text; }
# shellcheck disable=SC2016
watchers_on() { lab on "$1" sh -c 'for pid in $(pgrep --full --exact ".*fabric-check internal-watch [0-9]+"); do
  [ "$(readlink "/proc/$pid/ns/net")" != "$(readlink /proc/self/ns/net)" ] || echo "$pid"; done'; }
has_one_watcher() { [[ $(watchers_on "$1" | wc -l) == 1 ]]; }
status_mentions() { [[ $(lab run fabric-check status) == *"$1"* ]]; }

# A step of a running job, between two of its nodes on the first rail, whose transport gives up.
lose_traffic() {
  install -m 755 "$source_dir/tests/fabric/pingpong" "$LAB_DIR"
  run ! lab run srun --quiet --jobid="$1" --overlap --nodes=2 --nodelist="$2" ./pingpong 5 ibv_rc_pingpong --ib-dev=mlx5_0 --events
  has "$output" "retry counter exceeded"
}
