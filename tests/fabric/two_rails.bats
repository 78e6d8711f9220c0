#!/usr/bin/env bats
# --fabric-check on two nodes with two rails each, with real MPI, as an ordinary user.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../lab
load fabric

setup_file() { start_fabric_lab --nodes 2 --rails 2; }
teardown_file() { stop_lab; }
setup() { reset_fabric_lab; }

@test "a healthy job with several tasks per node is told nothing and keeps its variables" {
  plain=$(lab run srun -Q -N2 -n4 env | grep -Ev '^(SLURM|SRUN)' | sort -u)
  run -0 --separate-stderr lab run srun -Q -N2 -n4 --fabric-check env
  [ -z "$stderr" ]
  added=$(grep -Ev '^(SLURM|SRUN)' <<<"$output" | sort -u | comm -3 - <(echo "$plain") | xargs)
  [ "$added" = "FABRIC_CHECK_FABRIC=roce FABRIC_CHECK_PORTS=rxe0:1,rxe1:1 FABRIC_CHECK_VERDICT=ok" ]
}

# bats test_tags=vm
@test "MPICH hangs on a dead rail, and with the option finishes on the other" {
  require_mpi mpich
  run -0 ring mpich
  lab fault rdma-drop n2 0
  run -124 lab run timeout 20 with-mpi mpich srun -Q -N2 --mpi=pmi2 ring
  [[ $output != *"ring ok"* ]]

  dead=$(lab counter n1 rxe0) good=$(lab counter n1 rxe1)
  run -0 ring mpich --fabric-check
  [[ $output == *"ring ok: 2 ranks"* && $(grep -c '1 of 2 rails is left' <<<"$output") == 1 ]]
  # The ring sends a megabyte, in packets of a kilobyte. The pings are far fewer.
  (($(lab counter n1 rxe1) - good > 1000 && $(lab counter n1 rxe0) - dead < 500))
}

# bats test_tags=vm
@test "works only as root: MPICH dies under a propagated 8 MiB limit, and finishes with the option" {
  require_mpi mpich
  run ! lab run --propagate timeout 30 with-mpi mpich srun -Q -N2 --mpi=pmi2 --kill-on-bad-exit ring
  [[ $output == *"Cannot allocate memory"* ]]
  run -0 lab run --propagate timeout 120 with-mpi mpich srun -Q -N2 --mpi=pmi2 --fabric-check ring
  [[ $output == *"[memlock-repaired]"* && $output == *"ring ok: 2 ranks"* ]]
}

@test "works only as root: each way to be denied a device is refused by its own name" {
  for pair in root-only:device-mode device-missing:device-file-missing device-cgroup:device-cgroup \
    no-provider:provider-library-missing; do
    lab fault "${pair%:*}" n2
    refused -N2
    [[ $output == *"error: n2: rxe0:1 "*"[${pair#*:}]"* ]]
    lab heal
  done
  lab fault low-memlock n2 8192
  refused -N2
  [[ $output == *"error: n2: the locked-memory limit is 8 MiB"*LimitMEMLOCK* ]]
  lab heal
  gives_verdict ok -N2
}

@test "two nodes with no echo at all run on TCP, unless the fabric is asked for or expected" {
  lab fault rdma-drop n2 0
  lab fault rdma-drop n2 1
  gives_verdict warning -N2
  [[ $stderr == *"taken to be TCP [network-silent]"* ]]
  run -1 lab run srun -Q -N2 --fabric-check=fabric=roce true
  [[ $output == *"n1 and n2 get no RDMA reply from each other; cannot tell which"* ]]
  configure_nodes '[[nodes]]' 'hosts = "n[1-2]"' 'expect = { fabric = "roce" }'
  refused -N2
}

# bats test_tags=vm
@test "provider fails to bind: Intel MPI dies on the verbs provider, and finishes with the option" {
  require_mpi intel
  run ! lab run I_MPI_OFI_PROVIDER=verbs timeout 90 with-mpi intel srun -Q -N2 --mpi=pmi2 --kill-on-bad-exit ring
  [[ $output == *"OFI EP enable failed"* ]]
  run -0 lab run I_MPI_OFI_PROVIDER=verbs timeout 150 with-mpi intel srun -Q -N2 --mpi=pmi2 --fabric-check ring
  [[ $output == *"[ofi-provider-broken]"* && $output == *"I_MPI_OFI_PROVIDER"*"(was verbs)"* ]]
  [[ $output == *"ring ok: 2 ranks"* ]]
}

# bats test_tags=vm
@test "mpiexec finishes when the one good rail has a different name on each node" {
  require_mpi mpich
  require_mpi openmpi
  lab fault rdma-drop n2 0
  # The name of n2's good port is that of n1's dead one, so no single value could serve both.
  lab fault rename n2 0 dead0
  lab fault rename n2 1 rxe0
  for stack in mpich openmpi; do
    job=$(lab run with-mpi "$stack" sbatch --parsable -N2 --fabric-check=verbose --wrap 'printenv UCX_NET_DEVICES; mpiexec ring')
    wait_until 150 job_is "$job" COMPLETED
    run job_output "$job"
    [[ $output == *"ring ok: 2 ranks"* && $output != *$'\n'rxe* ]]
    [ "$(grep -c UCX_NET_DEVICES= <<<"$output")" = 2 ]
  done
}

# bats test_tags=vm
@test "cure table: a variable that names a missing device" {
  require_mpi mpich
  run -0 "$BATS_TEST_DIRNAME/../../scripts/cure-table" mpich missing-device
  [[ $output == *"| mpich | missing-device | fails | passes |"* ]]
}

# bats test_tags=vm
@test "a wrapper that names the dead rail hangs MPICH with the variables alone, and neither through exec nor once the rail is hidden" {
  require_mpi mpich
  require_mpi intel
  lab fault rdma-drop n2 0
  # wrapped SECONDS STACK SRUN_OPTION [LAUNCHER]...
  # shellcheck disable=SC2317 # run calls it.
  wrapped() { lab run timeout "$1" with-mpi "$2" srun -Q -N2 --mpi=pmi2 "$3" env UCX_NET_DEVICES=rxe0:1,rxe1:1 'PSM3_NIC=rxe[01]' "${@:4}" ring; }
  run -124 wrapped 25 mpich --fabric-check
  [[ $output == *"corrected: "* && $output != *"ring ok"* ]]
  run -0 wrapped 150 mpich --fabric-check fabric-check exec --
  [[ $output == *"ring ok: 2 ranks"* && $output == *"(was rxe0:1,rxe1:1)"* ]]

  wait_until 60 nothing_runs
  configure_nodes 'hide_dead_ports = true'
  enable_hooks
  for node in n1 n2; do
    lab on "$node" sh -ec 'mkdir -p /dev/char; cd /dev; for file in infiniband/*; do ln -sf "../$file" "char/$(stat -c %Hr:%Lr "$file")"; done'
  done
  for stack in mpich intel; do
    run -0 wrapped 150 "$stack" --comment=hidden
    [[ $output == *"ring ok: 2 ranks"* ]]
  done
  # If it could list this directory, libibverbs would wait there for the hidden device.
  run -0 lab run srun -Q -N2 sh -c '! ls /dev/char && ! ibv_devinfo -d rxe0 && [ -c "/dev/char/$(stat -c %Hr:%Lr /dev/infiniband/uverbs1)" ]'
  for node in n1 n2; do lab on "$node" rm -r /dev/char; done
}

# bats test_tags=vm
@test "DAPL cannot use the first line of dat.conf, whose port is Down, and passes on the line that is chosen" {
  [[ -x /usr/bin/dtest ]] || skip "DAPL is missing: scripts/install-deps dapl"
  for rail in 0 1; do
    echo "ofa-v2-rxe$rail-1 u2.0 nonthreadsafe default libdaploscm.so.2 dapl.2.0 \"rxe$rail 1\" \"\""
  done | put_file all /etc/dat.conf
  lab fault link-down all 0
  over_dapl() {
    lab run I_MPI_DAPL_PROVIDER=ofa-v2-rxe0-1 timeout "$1" srun -Q -N2 --kill-on-bad-exit "${@:2}" sh -c '
      [ "$SLURM_NODEID" = 0 ] || { until [ -e listening ]; do sleep 0.2; done; set -- -h n1; }
      [ "$SLURM_NODEID" = 1 ] || { until ss -ltn | grep -q :15828; do sleep 0.2; done; touch listening; } &
      dtest -P "$I_MPI_DAPL_PROVIDER" -b 4096 -B 2 "$@"'
  }
  run over_dapl 20
  [[ $output == *FAILED* && $output != *PASSED* ]]
  rm -f "$LAB_DIR/listening"
  run -0 over_dapl 120 --fabric-check
  [[ $output == *"I_MPI_DAPL_PROVIDER=ofa-v2-rxe1-1 (was ofa-v2-rxe0-1)"* && $output == *PASSED* ]]
}

@test "fabric=tcp moves a job off a fabric that is down, and export=never only reports" {
  lab fault link-down n2 0
  run -0 lab run srun -Q -N2 --fabric-check=export=never sh -c 'echo "[${UCX_NET_DEVICES-unset}]"'
  [[ $output == *"would correct: n1"* && $(grep -c '^\[unset\]$' <<<"$output") == 2 ]]
  lab fault link-down n2 1
  refused -N2
  run -0 --separate-stderr lab run srun -Q -N2 --fabric-check=fabric=tcp printenv UCX_NET_DEVICES FABRIC_CHECK_FABRIC
  [ "$(sort -u <<<"$output" | xargs)" = "eth0 tcp" ]
}

@test "a lower MTU and blocked TCP beside working RDMA are warnings" {
  lab fault mtu n2 0
  lab fault tcp-block n2
  gives_verdict warning -N2
  [[ $stderr == *"n2: rxe0:1 has an RDMA MTU of 512"* && $stderr == *"[tcp-unreachable]"* ]]
}

# bats test_tags=vm
@test "the probe through rdma_cm, as iWARP needs it, passes a healthy rail and finds a dead one" {
  configure_nodes 'use_rdma_cm = true'
  gives_verdict ok -N2
  lab fault large-drop n2 0
  gives_verdict corrected -N2
  run -0 --separate-stderr lab run srun -Q -N2 --fabric-check printenv UCX_NET_DEVICES
  [[ $output == rxe1:1* && $output != *rxe0* ]]
}

@test "node checks as the user, and a snapshot gives the live machine's findings" {
  lab on n1 fabric-check node --user labuser
  lab fault root-only n1 0
  lab on n1 fabric-check node
  run -1 lab on n1 fabric-check node --user labuser
  [[ $output == *"[device-mode]"* ]]
  lab heal

  lab fault link-down n1 0
  configure_nodes '[[nodes]]' 'hosts = "n1"' 'expect = { fabric = "roce", ports = 2 }'
  run -1 lab on n1 fabric-check node --json
  live=$(jq '[.verdict, .nodes[].ports, .findings]' <<<"$output")
  [[ $live == *expect-ports* ]]
  lab on n1 sh -c 'fabric-check snapshot n1.tar.gz && mkdir tree && tar -xzf n1.tar.gz -C tree'
  run -1 lab root fabric-check --config "$LAB_DIR/fabric-check.toml" node --root tree --name n1 --json
  [ "$(jq '[.verdict, .nodes[].ports, .findings]' <<<"$output")" = "$live" ]
}

# bats test_tags=vm
@test "the prolog's result corrects a batch script and its steps, with no option" {
  require_mpi mpich
  enable_hooks
  lab fault rdma-drop n2 0
  job=$(lab run --propagate with-mpi mpich sbatch --parsable -N2 --wrap 'mpiexec ring && srun printenv UCX_NET_DEVICES')
  wait_until 150 job_is "$job" COMPLETED
  run job_output "$job"
  [[ $output == *"ring ok: 2 ranks"* && $(grep -c '^rxe1:1' <<<"$output") == 2 ]]
  [ "$(grep -c '1 of 2 rails is left' <<<"$output")" = 1 ]
  [ -z "$(drained_nodes)" ]
}

# bats test_tags=vm
@test "MPICH that is forced onto TCP is told so, and on RDMA it is not" {
  require_mpi mpich
  long_ring() { lab run "$@" timeout 200 with-mpi mpich srun -Q -N2 --mpi=pmi2 --fabric-check ring long; }
  run -0 long_ring UCX_TLS=tcp
  [[ $output == *"ring ok"* && $output == *"[ran-over-tcp]"*"likely UCX_TLS=tcp"* ]]
  run -0 long_ring
  [ "$output" = "ring ok: 2 ranks" ]
}

@test "the epilog records a link that dropped during the job" {
  enable_hooks
  job=$(submit -N2 --wrap 'srun true; touch started; until [ -e stop ]; do sleep 1; done')
  wait_until 120 test -e "$LAB_DIR/started"
  lab fault link-down n2
  lab heal
  touch "$LAB_DIR/stop"
  wait_until 120 job_is "$job" COMPLETED
  [ "$(lab on n1 fabric-check report "$job" --json | jq '.events | length')" = 0 ]
  [ "$(lab on n2 fabric-check report "$job" --json | jq -c '.events | map([.port, .increase])')" = '[["rxe0:1",1]]' ]
}
