# Benchmarks of `sweep` and of the meter, on twins and on Soft-RoCE. Their links are far slower than the processors.
# shellcheck shell=bash disable=SC2154,SC2016

sweep_once() { lab root "$(lab prefix)/bin/fabric-check" sweep; }

# shape_links MBIT [MBIT_OF_N2]
shape_links() {
  lab heal
  lab fault throttle all 0 "$1"
  lab fault throttle n2 0 "${2:-$1}"
}

# With SWEEP_SAMPLES set to a file, it adds one sweep's figures there, for tests/data/sweeps.jsonl.
# record_sweep NAME FINDING
record_sweep() {
  [[ -n ${SWEEP_SAMPLES:-} ]] || return 0
  lab root srun --no-allocate --nodelist='n[1-4]' "$(lab prefix)/bin/fabric-check" internal-test 1 'n[1-4]' sweep '' 2>/dev/null |
    jq --compact-output --arg name "$1" --arg code "${2:-}" '.data.verdict | {version: 1, data: {name: $name,
      named: (if $code == "" then "" else "warning:\($code)[1]" end), figures, measured}}' >>"$SWEEP_SAMPLES"
}

# sweeps_name WORK FINDING
sweeps_name() {
  local trials=${FAULTY_SWEEPS:-3} trial named=0 others=0 warnings
  for ((trial = 0; trial < trials; trial++)); do
    warnings=$(sweep_once | grep '^warning: ' || true)
    [[ $warnings != *"warning: n2: "*"[$2]"* ]] || named=$((named + 1))
    ! grep -qv "^warning: n2: \|^$" <<<"$warnings" || { others=$((others + 1)) && echo "$warnings" >&2; }
  done
  echo "$1: named as $2 in $named of $trials sweeps; another node in $others"
  record_sweep "$@"
}

# healthy_sweeps WORK
healthy_sweeps() {
  local count=$((${HEALTHY_SWEEPS:-200} / 2)) trial others=0 began=$SECONDS output
  for ((trial = 0; trial < count; trial++)); do
    output=$(sweep_once) || true
    [[ $output == "fabric-check: ok: n[1-4]" ]] || { others=$((others + 1)) && echo "$output" >&2; }
  done
  echo "$1: $others of $count sweeps gave anything but ok, in $((SECONDS - began)) s"
  record_sweep "$1"
}

# sweeps_on WHERE MBIT
sweeps_on() {
  local spinners=() core
  shape_links "$2" $(($2 / 2)) && sweeps_name "$1, a rail at 50%" bandwidth-outlier
  shape_links "$2" $(($2 * 7 / 10)) && sweeps_name "$1, a rail at 70%" bandwidth-outlier
  shape_links "$2" && lab fault bad-path n2 0 && sweeps_name "$1, one bad path of eight" flows-lost
  shape_links "$2" && lab fault loss n2 0 1 && sweeps_name "$1, 1% loss" packets-lost
  shape_links "$2"
  healthy_sweeps "$1, healthy"
  for ((core = 0; core < $(nproc); core++)); do
    sh -c 'while kill -0 "$0"; do for _ in $(seq 50000); do :; done; done' $$ 2>/dev/null &
    spinners+=($!)
  done
  healthy_sweeps "$1, healthy, with the processors busy"
  kill "${spinners[@]}"
}

bench_sweeps() {
  start_twins ib --nodes 4
  sweeps_on twins 100
}

start_soft_roce() {
  local node
  lab up --vm --prefix "$prefix" --nodes "$1" --rails 1
  for node in $(lab nodes); do lab on "$node" sh -c "echo 'timeout = \"55s\"' >/etc/fabric-check.toml" </dev/null; done
}

bench_sweeps_on_verbs() {
  start_soft_roce 4
  sweeps_on Soft-RoCE 10
}

# In turns, on one link: first shaped, and then as fast as the processors go.
bench_meter() {
  local mbit round ours theirs
  start_soft_roce 2
  local perftest=(ib_write_bw --ib-dev=rxe0 --gid-index=1 --report_gbits --duration=4 --CPU-freq)
  for mbit in 20 unshaped; do
    lab heal
    [[ $mbit == unshaped ]] || lab fault throttle all 0 "$mbit"
    for ((round = 0; round < 3; round++)); do
      until [[ -z $(lab root squeue --noheader) ]]; do sleep 0.5; done
      ours=$(lab root "$(lab prefix)/bin/fabric-check" test --full --json 'n[1-2]' | jq '.nodes[0].ports[0].gbps * 1000')
      theirs=$(lab run srun -Q -N2 sh -c '[ "$SLURM_PROCID" = 0 ] || { sleep 2; set -- "$@" n1; }; exec "$@"' sh "${perftest[@]}" |
        awk '$1 == 65536 && !seen++ { print $5 * 65536 * 8 }')
      awk -v link="$mbit" -v ours="$ours" -v theirs="$theirs" 'BEGIN {
        printf "link %s: our meter %.1f Mbit/s, ib_write_bw %.1f, ratio %.2f (target 0.9)\n", link, ours, theirs, ours / theirs }'
    done
  done
}

# From the submission to the start of the script, while the sweep has all nodes under load.
bench_job_in_sweep() {
  local trial began times=()
  start_twins dgx-h100 --nodes 4 --prolog
  for ((trial = 0; trial < 5; trial++)); do
    sweep_once >/dev/null &
    sleep "1.$((trial * 2))"
    began=$(date +%s%3N)
    times+=($(($(lab run srun -Q -N4 date +%s%3N | tail -n 1) - began)))
    wait $!
  done
  echo "a job that is submitted during a sweep starts after: ${times[*]} ms (target 5000)"
}
