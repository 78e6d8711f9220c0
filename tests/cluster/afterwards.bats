#!/usr/bin/env bats
# Wrappers, and what a job's own output says once it has run. On four twins with two rails.
# shellcheck disable=SC2016,SC2119,SC2154
load site

setup_file() { start_site --prolog; }
setup() { reset_lab; }
teardown() { :; }

waits="$mark; until [ -e enough ]; do sleep 0.1; done"
@test "exec becomes the command, with its arguments, status and signals" {
  run -7 lab run fabric-check exec -- sh -c 'printf "<%s>" "$@"; exit 7' sh '[a,b]' --help '' -- --json
  is "$output" "<[a,b]><--help><><--><--json>"
  run -0 lab run sh -c 'echo $$; exec fabric-check exec sh -c "echo \$\$"'
  is "${lines[0]}" "${lines[1]}"
  show='grep -E "^Sig(Ign|Blk)" /proc/self/status; ls /proc/self/fd; env | sort'
  is "$(lab run fabric-check exec -- sh -c "$show")" "$(lab run env sh -c "$show")"
  run -143 lab run sh -c 'fabric-check exec -- sh -c "kill \$\$"'
  run -127 lab run fabric-check exec -- no-such-program
  run -2 lab run fabric-check exec --

  run -0 lab run fabric-check --config /nowhere exec -- echo ran
  has "$output" "unknown: the fabric was not checked, and the command runs: /nowhere"
  is "${lines[1]}" ran
}

@test "exec and env judge a wrapper's variables by the job's result, and outside a job by the node" {
  wrapper='export UCX_NET_DEVICES=mlx5_0:1,mlx5_1:1; fabric-check exec -- printenv UCX_NET_DEVICES; eval "$(fabric-check env 2>/dev/null)"; echo $UCX_NET_DEVICES'
  run -0 lab run srun --quiet -N4 sh -c "$wrapper"
  is "$(tally "$output")" "8 mlx5_0:1,mlx5_1:1"
  lab fault rdma-drop n3 0
  for hooks in on off; do
    [[ $hooks == on ]] || lab reconfigure Prolog=/bin/true
    run -0 --separate-stderr lab run srun --quiet -N4 -n8 --fabric-check sh -c "$wrapper"
    is "$(tally "$output")" "16 mlx5_1:1"
    has_once "$stderr" "UCX_NET_DEVICES=mlx5_1:1 (was mlx5_0:1,mlx5_1:1)"
  done
  run -0 --separate-stderr lab on n3 sh -c "$wrapper"
  is "${lines[0]}" mlx5_0:1,mlx5_1:1
  lab fault link-down n3 0
  run -0 --separate-stderr lab on n3 env MV2_IBA_HCA=mlx5_0 fabric-check exec -- printenv MV2_IBA_HCA
  is "$output" mlx5_1
}

@test "a job that talks over TCP is told so, unless it shared the node, used the fabric too, or only downloaded" {
  cat >"$LAB_DIR/talk" <<'END'
# talk DOWN_MIB UP_MIB [RDMA_WORDS]
port=$((20000 + SLURM_JOB_ID))
if [ "$SLURM_PROCID" = 1 ]; then
  socat "TCP-LISTEN:$port,reuseaddr" "SYSTEM:head -c ${2}M >/dev/null; head -c ${1}M /dev/zero"
else
  head -c "${2}M" /dev/zero | socat -t 30 - "TCP:n2:$port,retry=100,interval=0.1" >/dev/null
  [ -z "${3:-}" ] || echo "$3" >/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data
fi
sleep 1
END
  talk() { lab run UCX_TLS=self,tcp timeout 100 srun --quiet -w 'n[1-2]' sh talk "$@" 2>&1 | grep -A1 ran-over-tcp || true; }
  output=$(talk 64 64)
  has_once "$output" "MiB over TCP here, and next to nothing over its working ib fabric"
  has "$output" "likely UCX_TLS=self,tcp"
  is "$(talk 128 1)" ""
  lab on n1 chmod 666 /sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data
  is "$(talk 64 64 50000000)" ""

  submit -w n1 --wrap "$waits"
  wait_until 30 test -e "$LAB_DIR/ran.n1"
  is "$(talk 64 64)" ""
  : >"$LAB_DIR/enough"
  wait_until 30 nothing_runs
  job=$(submit -w 'n[1-2]' --wrap ': >began; until [ -e go ]; do sleep 0.1; done; srun sh talk 64 64')
  wait_until 30 test -e "$LAB_DIR/began"
  lab run srun -w n1 true
  : >"$LAB_DIR/go"
  wait_until 60 job_is "$job" COMPLETED
  is "$(job_output "$job")" ""
}

@test "a requeued job's next run says which node refused it, and why" {
  lab fault link-down n1 all
  job=$(submit -N3 --wrap 'srun true')
  wait_until 60 job_is "$job" COMPLETED
  is "$(job_output "$job")" "fabric-check: an earlier run of this job was refused and requeued: n1: mlx5_0:1 is Down (Polling) [link-down]"
}
