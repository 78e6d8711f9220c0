# Benchmarks on twins of real machines.
# shellcheck shell=bash disable=SC2154

start_twins() {
  cmake --build "$build" --parallel "$(nproc)" --target twin_verbs twin_kernel twin_mad twin_cm >&2
  FABRIC_CHECK_BUILD=$build lab up --prefix "$prefix" --machine "$@"
}

# stand_in_cost MS BASELINE_MS CMD...: the processor time that the stand-in library takes, and the ratio without it.
stand_in_cost() {
  local runs=10 run node
  for node in $(lab nodes); do lab on "$node" install -m 666 /dev/null /run/lab/cables/microseconds </dev/null; done
  for ((run = 0; run < runs; run++)); do lab run "${@:3}" >/dev/null 2>&1; done
  for node in $(lab nodes); do
    lab on "$node" sh -c 'cat /run/lab/cables/microseconds && rm /run/lab/cables/microseconds' </dev/null
  done | awk -v ms="$1" -v base="$2" -v runs=$runs -v cores="$(nproc)" '{ own += $1 / 1000 / runs } END {
    printf "  the stand-in takes %.0f ms of processor time on %d cores; without it: %.2f\n", own, cores, (ms - own / cores) / base }'
}

# checked_twins WORK VERDICT JOB TARGET
checked_twins() {
  local checked plain
  gives_verdict "$2" --jobid="$3" --fabric-check
  read -r checked plain < <(in_turns "lab run" 10 2 "srun --jobid=$3 --fabric-check true" "srun --jobid=$3 true")
  row "$1" "$checked" "$plain" "$4"
  stand_in_cost "$checked" "$plain" srun --jobid="$3" --fabric-check true
}

# A step keeps no history, so the rail is newly dead each time.
bench_dgx() {
  local job
  start_twins dgx-h100 --nodes 8
  job=$(allocate 8)
  checked_twins "srun --fabric-check, 8 DGX twins" ok "$job" 2.5
  lab fault rdma-drop n5 2
  checked_twins "the same, with a newly dead rail (target: 3 s more)" corrected "$job" 31
}

# Node 9 has the dead rail, and takes turns with node 8.
bench_known_rail() {
  local degraded healthy
  start_twins dgx-h100 --nodes 9 --prolog
  gives_verdict ok --nodes=9
  lab fault rdma-drop n9 2
  gives_verdict corrected --nodelist='n[1-7,9]'
  [[ $(lab root scontrol show node n9) == *degraded* ]]
  read -r degraded healthy < <(in_turns "lab run" 15 1 --prepare "sleep 1" "srun --nodelist=n[1-7,9] true" "srun --nodelist=n[1-8] true")
  gives_verdict corrected --nodelist='n[1-7,9]'
  gives_verdict ok --nodelist='n[1-8]'
  row "a job under the prolog, with a known dead rail" "$degraded" "$healthy" 1.5
}

# Both steps start the helper, since both are corrected. With `warn`, nothing is hidden.
bench_hiding() {
  local job node hidden shown
  start_twins dgx-h100 --nodes 3 --prolog
  for node in $(lab nodes); do lab on "$node" sh -c 'echo "hide_dead_ports = true" >/etc/fabric-check.toml' </dev/null; done
  lab fault rdma-drop n2 2
  job=$(allocate 3)
  local step="srun --jobid=$job --nodes=1 --nodelist=n2"
  lab run sh -c "$step test ! -e /sys/class/infiniband/mlx5_4 2>/dev/null"
  read -r hidden shown < <(in_turns "lab run" 50 3 "env $step true" "env SLURM_SPANK_FABRIC_CHECK=warn $step true")
  row "a task with a hidden device (target: 5 ms more)" "$hidden" "$shown" "$(jq -n "1 + 5 / $shown")"
}

bench_many_ports() {
  start_twins 32-ports --nodes 4
  echo "32 ports on each of 4 twins:"
  helper_memory 4
}

# Each build has a lab of its own, and the two take turns.
bench_against() {
  [[ -n $against ]] || return 0
  local other=$FABRIC_LAB-other work node
  start_twins ib-2rail --nodes 4
  FABRIC_LAB=$other prefix=$against start_twins ib-2rail --nodes 4
  compare_builds "srun --fabric-check, against the other build" --fabric-check
  for work in "$FABRIC_LAB" "$other"; do
    FABRIC_LAB=$work lab reconfigure "Prolog=$(FABRIC_LAB=$work lab prefix)/libexec/fabric-check/prolog" \
      "Epilog=$(FABRIC_LAB=$work lab prefix)/libexec/fabric-check/epilog" PrologFlags=Alloc
  done
  compare_builds "a job under the prolog, against the other build"
  for work in "$FABRIC_LAB" "$other"; do
    for node in n1 n2 n3 n4; do FABRIC_LAB=$work lab on "$node" sh -c "echo 'timeout = \"30s\"' >/etc/fabric-check.toml" </dev/null; done
  done
  compare_builds "the same, with a settings file"
  FABRIC_LAB=$other lab down
}

# compare_builds WORK [SRUN_OPTION]
compare_builds() {
  local job=(--prepare "sleep 0.2" "srun --nodes=4 ${2:-} true") times ours theirs
  gives_verdict ok --nodes=4 "${@:2}"
  FABRIC_LAB=$other gives_verdict ok --nodes=4 "${@:2}"
  times=$(for _ in {1..12}; do
    echo "[$(in_turns "lab run" 1 3 "${job[@]}"), $(FABRIC_LAB=$other in_turns "lab run" 1 3 "${job[@]}")]"
  done | jq --slurp --raw-output 'transpose | map(sort | .[length / 2]) | join(" ")')
  read -r ours theirs <<<"$times"
  row "$1" "$ours" "$theirs" 1.02
}

# The second node's watcher of a job that holds all 32 ports open, from its start.
# shellcheck disable=SC2016
bench_watcher() {
  local seconds=300 watcher
  start_twins 32-ports --nodes 2 --prolog
  lab run sbatch --quiet -N2 --wrap "srun bash -c 'for file in /dev/infiniband/uverbs*; do exec {fd}<>\$file; done; sleep 999'"
  sleep "$seconds"
  watcher=$(lab root pgrep --newest --full 'fabric-check internal-watch')
  lab root awk -v seconds="$seconds" '
    NR == 1 { printf "the watcher on 32 ports: %.3f%% of one core over %d s (target 0.05%%)\n", $1 / 1e7 / seconds, seconds }
    /^(Rss|Pss|Anonymous):/ { printf "  %-10s %.1f MiB%s\n", $1, $2 / 1024, $1 == "Rss:" ? " (target 5)" : "" }' \
    "/proc/$watcher/schedstat" "/proc/$watcher/smaps_rollup"
}
